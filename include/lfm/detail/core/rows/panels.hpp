#pragma once

#include <lfm/detail/core/rows/block.hpp>

namespace lfm::detail {

/// What a pass does with each panel, which decides how to cut them.
enum class PanelUse {
  once,       ///< One product.
  twice,      ///< A second product, which should find the panel in cache.
  row_by_row  ///< Work on single rows, which only whole panels can share among threads.
};

/// A block cut into parts for the threads, and each part into panels for the cache. Rows too wide
/// for any cache stay in one part, and the products share out the columns instead.
template <class Scalar>
class Panels {
 public:
  Panels(const Block<Scalar>& block, Index cost, PanelUse use) : block_(block), split_(1, 0) {
    if (block.is_sparse()) {
      // Each panel pays for a sweep over the columns, so its entries must outnumber them.
      const Index per_row = block.sparse().entries() / std::max<Index>(block.rows(), 1) + 1;
      const Index min_part_rows =
          static_cast<Index>(std::min<Count>(32 * Count{block.cols()} / per_row, block.rows())) + 1;
      height_ = std::max<Index>(4096, 2 * min_part_rows);
      split_ = Split(block.rows(), 4 * per_row * cost,
                     std::min(min_part_rows, std::max<Index>(block.rows() / 2, 1)));
      return;
    }
    const Index row_bytes = std::max<Index>(block.cols(), 1) * Index{sizeof(Scalar)};
    const Index run = (use == PanelUse::once ? 32768 : 4096) / Index{sizeof(Scalar)};
    // Long panels make long streams, but a second product needs this one and the next in cache.
    const Index min_row_major_height =
        use == PanelUse::once ? 384 : (row_bytes < 50000 && cost < 60 ? 24 : 48);
    const Index min_height = block.dense().by_rows() ? min_row_major_height : run;
    height_ = std::max(min_height, std::min<Index>((Index{1} << 18) / row_bytes, 4096));
    if (use == PanelUse::row_by_row && block.cols() > 8192) {
      height_ = std::max<Index>(height_, 384);  // Rows this wide share the cost of their tables.
    }
    const Index min_part_rows = use == PanelUse::row_by_row ? 64 : std::max<Index>(height_, 256);
    const bool wide =
        Count{row_bytes} * height_ > (Index{1} << 23) && block.rows() < 64 * min_part_rows;
    if (use != PanelUse::row_by_row && (wide || block.rows() < 2 * min_part_rows)) {
      height_ = wide ? block.rows() : height_;
      split_ = Split(block.rows(), 0);
    } else {
      const Index by_columns = std::min(std::max(block.cols() / 16, min_height), block.rows() / 2);
      split_ = Split(block.rows(), Count{block.cols()} * cost, std::max(min_part_rows, by_columns));
    }
    height_ = std::max<Index>(height_, 1);
  }

  const Split& split() const { return split_; }

  /// Calls `visit(panel, rows)` for the panels of one part; `rows` is counted within the block.
  template <class Visit>
  void for_each(Range part, const Visit& visit) const {
    for_each_piece(
        part, height_, [&](Range rows) { visit(block_.middle_rows(rows), rows); },
        block_.dense().by_rows() ? 24 : 48);
  }

  template <class Visit>
  void parallel_for_each(const Visit& visit) const {
    parallel_for(split_, [&](Range part) { for_each(part, visit); });
  }

 private:
  Block<Scalar> block_;
  Split split_;
  Index height_ = 1;
};

}  // namespace lfm::detail
