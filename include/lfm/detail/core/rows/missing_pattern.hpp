#pragma once

#include <bit>
#include <lfm/detail/core/rows/block.hpp>
#include <numeric>
#include <span>

// Finding missing values.
namespace lfm::detail {

/// Lists the positions of the NaNs, line after line. Where each line's positions end goes to
/// `ends`.
template <class Scalar>
struct MissingKernel {
  using Word = BitsOf<Scalar>;
  static constexpr int span = 64;
  View<const Scalar> lines;
  std::vector<int>& positions;
  Index* ends;

  template <int Lanes>
  LFM_INLINE void run() const {
    const View<const Scalar> x = lines;
    const Index ahead = x.row_stride * std::clamp<Index>(1024 / x.cols, 1, 16);
    Index size = 0;
    for (Index line = 0; line < x.rows; ends[line++] = size) {
      if (count(positions) < size + x.cols + span) {
        positions.resize(static_cast<std::size_t>(2 * size + x.cols + span));
      }
      int* const result = positions.data();
      if (x.col_stride != 1 || x.cols < span) {
        for (Index offset = 0; offset < x.cols; ++offset) {
          result[size] = static_cast<int>(offset);
          size += std::isnan(x(line, offset)) ? 1 : 0;
        }
        continue;
      }
      for (Index offset = 0; offset < x.cols; offset += span) {
        const Index start = std::min(offset, x.cols - span);
        size +=
            list(flags<Lanes>(&x(line, start), ahead) >> (offset - start), offset, result + size);
      }
    }
  }

  /// Writes four positions at a time, since a branch on each bit would be mispredicted.
  LFM_INLINE static int list(std::uint64_t bits, Index first, int* to) {
    constexpr std::uint64_t last = std::uint64_t{1} << 63;  // Or zero would be a branch too.
    const int total = std::popcount(bits);
    do {
      LFM_UNROLL for (int i = 0; i < 4; ++i, bits &= bits - 1) {
        *to++ = static_cast<int>(first + std::countr_zero(bits | last));
      }
    } while (bits != 0);
    return total;
  }

  /// A bit for each of `span` values, set where it is NaN.
  template <int Lanes>
  LFM_INLINE static std::uint64_t flags(const Scalar* values, Index ahead) {
    using S = Simd<Scalar, Lanes>;
    constexpr int bits = 8 * sizeof(Word);
    static constexpr Word lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    std::uint64_t result = 0;
    LFM_UNROLL for (int word = 0; word < span; word += bits) {
      typename S::Bits all{};
      LFM_UNROLL for (int offset = 0; offset < bits; offset += Lanes) {
        typename S::Vec value;
        typename S::Bits flags;
        S::load(value, values + word + offset);
        prefetch(values + word + offset + ahead);
        S::flag_nan(flags, value);
        all |= flags << offset;
      }
      typename S::Bits lane;
      Simd<Word, Lanes>::load(lane, lanes);
      all <<= lane;
      result |= std::uint64_t{Simd<Word, Lanes>::sum(all)} << word;
    }
    return result;
  }
};

/// Whether the top left corner has a NaN, which saves a pass over data with many missing values.
template <class Scalar>
bool starts_incomplete(const Block<Scalar>& block) {
  if (block.is_sparse() || block.rows() < 64) {
    return false;
  }
  const View<const Scalar> corner =
      block.dense().block(0, 0, 16, std::min<Index>(block.cols(), 64));
  for (Index j = 0; j < corner.cols; ++j) {
    for (Index i = 0; i < corner.rows; ++i) {
      if (std::isnan(corner(i, j))) {
        return true;
      }
    }
  }
  return false;
}

/// The missing columns of each row of a panel.
template <class Scalar>
class MissingPattern {
 public:
  MissingPattern() = default;

  /// Finds them in all columns, or in those where `column_mask` is not zero.
  explicit MissingPattern(const Block<Scalar>& panel, std::span<const char> column_mask = {})
      : starts_(static_cast<std::size_t>(panel.rows() + 2)) {
    if (panel.is_sparse()) {
      find_sparse(panel.sparse());
    } else if (panel.dense().by_rows()) {
      dispatch_vectorised<Scalar>(Kernel{panel.dense(), columns_, starts_.data() + 1});
    } else {
      find_by_columns(panel.dense());
    }
    if (!column_mask.empty()) {
      apply_mask(column_mask);
    }
  }

  /// The same when only a few columns, the `candidates`, can have any.
  MissingPattern(const Block<Scalar>& panel, std::span<const char> column_mask,
                 const std::vector<int>& candidates)
      : starts_(static_cast<std::size_t>(panel.rows() + 2)) {
    for (Index row = 0; row < panel.rows(); ++row) {
      for (const int j : candidates) {
        if (std::isnan(panel(row, j))) {
          columns_.push_back(j);
        }
      }
      starts_[static_cast<std::size_t>(row + 1)] = count(columns_);
    }
    if (!column_mask.empty()) {
      apply_mask(column_mask);
    }
  }

  std::span<const int> operator[](Index row) const {
    const Index* start = starts_.data() + row;
    return {columns_.data() + start[0], columns_.data() + start[1]};
  }

  /// The rows that have a missing value, or `all` rows.
  std::vector<Index> rows(bool all = false) const {
    std::vector<Index> result(starts_.size() - 2);
    std::size_t size = 0;
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[size] = static_cast<Index>(i);
      size += all || starts_[i + 1] > starts_[i] ? 1 : 0;
    }
    result.resize(size);
    return result;
  }

 private:
  using Kernel = MissingKernel<Scalar>;

  void find_sparse(const SparseRows<Scalar>& x) {
    for (Index row = 0; row < x.rows; ++row) {
      x.for_each_in_row(row, [&](Index col, Scalar value) {
        if (std::isnan(value)) {
          columns_.push_back(static_cast<int>(col));
        }
      });
      starts_[static_cast<std::size_t>(row + 1)] = count(columns_);
    }
  }

  /// Columns come one after another, so a counting sort gathers each row's missing values.
  void find_by_columns(View<const Scalar> x) {
    std::vector<int> rows;
    std::vector<Index> ends(static_cast<std::size_t>(x.cols));
    dispatch_vectorised<Scalar>(Kernel{x.transposed(), rows, ends.data()});
    rows.resize(static_cast<std::size_t>(ends.back()));
    Index* const starts = starts_.data();
    for (const int row : rows) {
      ++starts[row + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    columns_.resize(rows.size());
    int* const columns = columns_.data();
    const int* row = rows.data();
    for (int col = 0; const Index end : ends) {
      for (; row < rows.data() + end; ++row) {
        columns[starts[*row + 1]++] = col;
      }
      ++col;
    }
  }

  void apply_mask(std::span<const char> column_mask) {
    std::size_t from = 0;
    std::size_t to = 0;
    for (Index& end : std::span(starts_).subspan(1, starts_.size() - 2)) {
      for (; std::cmp_less(from, end); ++from) {
        columns_[to] = columns_[from];
        to += column_mask[static_cast<std::size_t>(columns_[from])] != 0 ? 1 : 0;
      }
      end = static_cast<Index>(to);
    }
  }

  std::vector<Index> starts_;
  std::vector<int> columns_;
};

}  // namespace lfm::detail
