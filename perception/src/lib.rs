//! Object-centred perception: learned networks find and measure things in the camera images, a
//! filter keeps track of them, and the skills and their values are fed that belief.
//!
//! Only `labels`, which is for training, sees simulator truth. The rest knows the furniture's
//! dimensions, where the cameras should be, and the blocks' colours.

mod belief;
mod furniture;
mod identity;
mod labels;
mod networks;
mod track;
mod tracker;
mod view;

pub use self::labels::lessons;
pub use self::networks::{Net, Vision};
pub use self::tracker::Tracker;
pub use self::view::balanced_images;
