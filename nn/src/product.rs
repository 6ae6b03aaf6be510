//! Matrix products on the calling thread.

/// A row-major matrix, or the transpose of one.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    data: &'a [f32],
    pub rows: usize,
    columns: usize,
    strides: [usize; 2],
}

impl<'a> Strided<'a> {
    pub fn new(data: &'a [f32], columns: usize) -> Self {
        Self { data, rows: data.len() / columns, columns, strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            strides: [self.strides[1], self.strides[0]],
            ..self
        }
    }
}

pub(crate) fn product(left: Strided, right: Strided) -> Vec<f32> {
    let mut out = vec![0.0; left.rows * right.columns];
    multiply(&mut out, false, left, right);
    out
}

/// Writes `left · right` to `out`, or adds it.
pub(crate) fn multiply(out: &mut [f32], adds: bool, left: Strided, right: Strided) {
    assert!(
        left.columns == right.rows && out.len() == left.rows * right.columns,
        "matrix shapes do not fit"
    );
    let [[left_row, left_column], [right_row, right_column]] =
        [left, right].map(|view| view.strides.map(|stride| stride as isize));
    // SAFETY: each view's shape and strides stay within its slice, and the shapes were checked.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            out.as_mut_ptr(),
            1,
            right.columns as isize,
            adds,
            left.data.as_ptr(),
            left_column,
            left_row,
            right.data.as_ptr(),
            right_column,
            right_row,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
