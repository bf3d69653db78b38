#pragma once

#include <lfm/detail/core/linalg/kernels/copy.hpp>
#include <lfm/detail/core/linalg/operations.hpp>
#include <lfm/detail/core/linalg/product.hpp>

// Algebra on matrices with a row for each covariate and a few columns.
namespace lfm::detail {

/// Copies `from` to `to`, with row i times scale(i) if there is a scale.
template <class From, class Scale, class To>
void copy_scaled(View<const From> from, const Scale* scale, View<To> to) {
  if (from.row_stride == 1 && to.row_stride == 1) {
    dispatch<std::common_type_t<From, Scale, To>>(CopyKernel<From, Scale, To>{from, scale, to},
                                                  from.rows);
    return;
  }
  for (Index i = 0; i < from.rows; ++i) {
    for (Index c = 0; c < from.cols; ++c) {
      to(i, c) = static_cast<To>(from(i, c)) * (scale == nullptr ? 1 : static_cast<To>(scale[i]));
    }
  }
}

template <class Real>
Matrix<Real> side_by_side(Matrix<Real> left, View<const Real> right) {
  if (right.cols > 0) {
    left.conservativeResize(right.rows, left.cols() + right.cols);
    copy_scaled<Real, Real>(right, nullptr,
                            writable(left).middle_cols(left.cols() - right.cols, right.cols));
  }
  return left;
}

/// a' diag(scale) b for tall matrices, summed in the wide type.
template <class A, class B, class Scale = Wide<A>>
Matrix<Wide<A>> cross(View<const A> a, View<const B> b, const Scale* scale = nullptr) {
  using Real = Wide<A>;
  Matrix<Real> result = make_zeros<Real>(a.cols, b.cols);
  bool symmetric = false;
  if constexpr (std::is_same_v<A, B>) {
    symmetric = a == b;
  }
  // Of a symmetric result only the tiles on and below the diagonal are computed.
  const Index width = symmetric ? 8 : b.cols;
  const Index max_rows = std::max<Index>(4096 / (width + 1), 432);
  const auto add = [&](Range rows, Range cols, View<Real> sums, AlignedMatrix<Real>& scaled) {
    const Index top = symmetric ? cols.first : 0;
    const Centred<A, Real> left{a.block(rows.first, top, rows.size, a.cols - top).transposed()};
    const View<const B> right = b.block(rows.first, cols.first, rows.size, cols.size);
    sums = sums.block(top, cols.first, a.cols - top, cols.size);
    if constexpr (std::is_same_v<B, Real>) {
      if (scale == nullptr && b.row_stride == 1) {
        return multiply_add_serial(left, right, sums);
      }
    }
    if (scaled.rows() < rows.size) {
      scaled = AlignedMatrix<Real>(rows.size, std::min(width, b.cols));
    }
    const View<Real> chunk = scaled.writable().block(0, 0, rows.size, cols.size);
    copy_scaled(right, scale == nullptr ? nullptr : scale + rows.first, chunk);
    multiply_add_serial(left, chunk.read_only(), sums);
  };
  parallel_sum(Split(a.rows, (a.cols + 2) * (b.cols + 2), 480), writable(result),
               [&](Range part, View<Real> sums) {
                 AlignedMatrix<Real> scaled;
                 for_each_piece(part, max_rows, [&](Range rows) {
                   for (Index first = 0; first < b.cols && a.cols > 0; first += width) {
                     add(rows, {first, std::min(width, b.cols - first)}, sums, scaled);
                   }
                 });
               });
  const View<Real> entries = writable(result);
  for (Index j = 0; symmetric && j < b.cols; ++j) {
    for (Index i = 0; i < j; ++i) {
      entries(i, j) = entries(j, i);
    }
  }
  return result;
}

template <class Real>
Matrix<Real> cross(const Matrix<Real>& a, const Matrix<Real>& b) {
  return cross(view(a), view(b));
}

/// to = diag(scale) from small, a chunk at a time, so that `to` may be `from`.
template <class From, class To, class Scale = Wide<From>>
void transform_rows(View<const From> from, const Matrix<Wide<From>>& small, View<To> to,
                    const Scale* scale = nullptr) {
  using Real = Wide<From>;
  constexpr Index max_rows = 480;
  parallel_for(Split(from.rows, small.size() + 8, max_rows), [&](Range part) {
    AlignedMatrix<Real> buffer(std::min(part.size, max_rows + 48), small.cols());
    for_each_piece(part, max_rows, [&](Range rows) {
      if (rows.first > part.first) {
        buffer.set_zero();
      }
      const View<Real> chunk = buffer.writable().middle_rows(0, rows.size);
      multiply_add_serial(Centred<From, Real>{from.middle_rows(rows.first, rows.size)}, view(small),
                          chunk);
      copy_scaled(chunk.read_only(), scale == nullptr ? nullptr : scale + rows.first,
                  to.middle_rows(rows.first, rows.size));
    });
  });
}

}  // namespace lfm::detail
