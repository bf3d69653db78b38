#pragma once

#include <lfm/detail/core/linalg/ldl.hpp>
#include <lfm/detail/core/rows/missing_pattern.hpp>

// The small dense sums over each row's missing values that correct a complete-data result. They
// read tables with one column a covariate.
namespace lfm::detail {

/// Up to `size` of `rows`, from the one at `first`.
inline std::span<const Index> part_of(std::span<const Index> rows, Index first, Index size) {
  return {rows.data() + first, rows.data() + std::min(first + size, count(rows))};
}

/// The tables' heights are padded to a multiple of this.
inline constexpr Index table_grain = 8;

/// For each row, small += sum over its missing values j of table(:, j) left(:, j)'. With `Scatter`
/// instead table(:, j) += small left(:, j).
template <class Real, bool Scatter>
struct MissingSumKernel {
  std::span<const std::span<const int>> rows;
  View<const Real> left;
  View<std::conditional_t<Scatter, Real, const Real>> table;
  Real* smalls;  ///< One table.rows x left.rows matrix after another.

  template <int Lanes>
  LFM_INLINE void run() const {
    const MissingSumKernel local = *this;
    Real* small = smalls;
    for (const std::span<const int> missing : rows) {
      for (Index a = 0; a < local.left.rows && !missing.empty(); a += table_grain) {
        for (Index b = 0; b < local.table.rows; b += Lanes) {
          local.template tile<Lanes>(missing, a, b, small + a * local.table.rows + b);
        }
      }
      small += local.left.rows * local.table.rows;
    }
  }

  template <int Lanes>
  LFM_INLINE void tile(std::span<const int> missing, Index a, Index b, Real* small) const {
    using S = Simd<Real, Lanes>;
    typename S::Vec parts[table_grain];
    LFM_UNROLL for (int c = 0; c < table_grain; ++c) {
      S::load_once(parts[c], small + c * table.rows);
    }
    for (const int j : missing) {
      const Real* factors = left.data + j * left.col_stride + a;
      auto* entries = table.data + j * table.col_stride + b;
      typename S::Vec value;
      S::load_once(value, entries);
      LFM_UNROLL for (int c = 0; c < table_grain; ++c) {
        if constexpr (Scatter) {
          value += parts[c] * factors[c];
        } else {
          parts[c] += value * factors[c];
        }
      }
      if constexpr (Scatter) {
        std::memcpy(entries, &value, sizeof value);
      }
    }
    LFM_UNROLL for (int c = 0; c < (Scatter ? 0 : table_grain); ++c) {
      const typename S::Vec sum = parts[c];
      std::memcpy(small + c * table.rows, &sum, sizeof sum);
    }
  }
};

/// A small matrix for each of a batch of rows. A wide table is read one segment at a time for the
/// whole batch, so that it is read from cache.
template <class Real>
class MissingSums {
 public:
  /// The matrices come in groups of this many, the last filled up with zeros.
  static constexpr Index group = Interleaved<Real>::size;

  MissingSums(Index height, Index width, Index rows, Index covariates)
      : height_(height),
        width_(width),
        segment_(32768 / std::max<Index>(height, 1)),
        batch_(round_up(
            std::min((covariates > segment_ ? 65536 : 2048) / (height * width + 1) + 1, rows),
            group)),
        smalls_(height * width * batch_, 1) {}

  /// Calls `visit(some)` on batches that cover `rows`.
  template <class Visit>
  void for_each_batch(std::span<const Index> rows, const Visit& visit) const {
    for (Index first = 0; first < count(rows); first += batch_) {
      visit(part_of(rows, first, batch_));
    }
  }

  /// The matrix of the i-th row of the batch.
  View<Real> operator[](Index i) {
    return {smalls_.writable().data + i * height_ * width_, height_, width_, 1, height_};
  }

  /// Copies the lower triangles of the group from the i-th, as far as they fit, and negated.
  void interleave(Index i, Interleaved<Real>& to) {
    const View<const Real> from = (*this)[i].read_only();
    const View<Real> first = to[0];
    for (Index c = 0; c < first.cols; ++c) {
      for (Index r = c; r < first.rows; ++r) {
        const Real* source = &from(r, c);
        Real* target = &first(r, c);
        LFM_UNROLL for (int lane = 0; lane < group; ++lane) {
          target[lane] = -source[lane * from.rows * from.cols];
        }
      }
    }
  }

  /// Sets the matrices of the group from the i-th, with zeros where `from` ends.
  void assign(Index i, Interleaved<Real>& from) {
    const View<Real> to = (*this)[i];
    const View<const Real> first = from[0].read_only();
    std::fill_n(to.data, group * to.rows * to.cols, Real(0));
    for (Index c = 0; c < first.cols; ++c) {
      for (Index r = 0; r < first.rows; ++r) {
        const Real* source = &first(r, c);
        Real* target = &to(r, c);
        LFM_UNROLL for (int lane = 0; lane < group; ++lane) {
          target[lane * to.rows * to.cols] = source[lane];
        }
      }
    }
  }

  template <class Scalar>
  void gather(const MissingPattern<Scalar>& missing, std::span<const Index> rows,
              View<const Real> left, View<const Real> table) {
    std::fill_n(smalls_.writable().data, round_up(count(rows), group) * height_ * width_, Real(0));
    sweep(missing, rows, MissingSumKernel<Real, false>{{}, left, table, smalls_.writable().data});
  }

  template <class Scalar>
  void scatter(const MissingPattern<Scalar>& missing, std::span<const Index> rows,
               View<const Real> left, View<Real> table) {
    sweep(missing, rows, MissingSumKernel<Real, true>{{}, left, table, smalls_.writable().data});
  }

 private:
  template <class Scalar, class Kernel>
  void sweep(const MissingPattern<Scalar>& missing, std::span<const Index> rows, Kernel kernel) {
    spans_.resize(rows.size());
    kernel.rows = spans_;
    for (Index first = 0; first < kernel.left.cols; first += segment_) {
      const bool is_last = first + segment_ >= kernel.left.cols;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::span<const int> all = missing[rows[i]];
        const int* begin = first == 0 ? all.data() : spans_[i].data() + spans_[i].size();
        const int* end = all.data() + all.size();
        const int* segment_end = is_last ? end : begin;
        while (segment_end != end && *segment_end < first + segment_) {
          ++segment_end;
        }
        spans_[i] = {begin, segment_end};
      }
      dispatch_vectorised<Real>(kernel);
    }
  }

  Index height_;
  Index width_;
  Index segment_;
  Index batch_;
  AlignedMatrix<Real> smalls_;
  std::vector<std::span<const int>> spans_;
};

}  // namespace lfm::detail
