#pragma once

#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/detail/core/rows/masked_rows.hpp>
#include <lfm/model/factor_model.hpp>

// A linear model multiplies an entry far outside its training range, such as the code -9999, into
// any prediction at all. A fitted model treats such an entry as missing if
//   1. it lies beyond the `RangeLimits`, which are a quarter of the range or more outside it,
//   2. fewer than a quarter of its row's entries do, and
//   3. it differs from its value as imputed from the others by over half the range.
//
// A row is extreme as a whole if it fails 2, or if its other entries give extreme scores, as in a
// crash. It is extrapolated, apart from entries that are over ten ranges out.
namespace lfm::detail {

struct OutOfRangeEntry {
  EntryIndex index;
  double deviations;  ///< From the imputed value, in standard deviations of the noise.
};

/// One serves all threads of a call.
template <class Scalar>
class RangeScreen {
 public:
  /// `factors` must outlive the screen.
  RangeScreen(const FactorModel<Scalar>& factors, Rows<Scalar> rows)
      : model_(*Access::state(factors)),
        limits_(Access::range_limits(factors)),
        rows_(std::move(rows)),
        conditioner_(model_, rows_, Score::factor_mean) {}

  /// The entries of `panel` to treat as missing, in ascending order.
  std::vector<OutOfRangeEntry> find_entries(const Block<Scalar>& panel) const {
    std::vector<EntryIndex> candidates;
    std::vector<Index> rows;
    const auto are_isolated = [&](Index entry_count) { return 4 * entry_count < panel.cols(); };
    const auto is_code = [&](EntryIndex entry) {
      const auto [i, j] = entry;
      return std::abs(Real{panel(i, j)} - model_.mean(j)) > code_ranges * get_width(j);
    };
    const std::vector<EntryIndex> outside = find_outside_limits(panel);
    for (std::span<const EntryIndex> remaining = outside; !remaining.empty();) {
      const std::span<const EntryIndex> row = get_row_entries(remaining, remaining.front().row);
      remaining = remaining.subspan(row.size());
      const Index previous_count = count(candidates);
      for (const EntryIndex entry : row) {
        if (are_isolated(count(row)) || is_code(entry)) {
          candidates.push_back(entry);
        }
      }
      if (const Index added = count(candidates) - previous_count;
          added > 0 && are_isolated(added)) {
        rows.push_back(row.front().row);
      } else {
        candidates.resize(static_cast<std::size_t>(previous_count));
      }
    }
    std::vector<OutOfRangeEntry> result;
    for (Index first = 0; first < count(rows); first += get_copy_height(panel)) {
      confirm_candidates(panel,
                         part_of(std::span<const Index>(rows), first, get_copy_height(panel)),
                         candidates, result);
    }
    return result;
  }

  /// Calls `visit` on consecutive parts of `panel`, with NaN in place of those entries.
  void visit_screened(const Block<Scalar>& panel, typename Rows<Scalar>::Visit visit) const {
    std::vector<EntryIndex> masked;
    for (const OutOfRangeEntry& entry : find_entries(panel)) {
      masked.push_back(entry.index);
    }
    // A copy goes on to the next masked row if the gap costs less to copy than to score apart.
    const Index max_gap = panel.is_sparse() ? panel.rows() : 8;
    Index first = 0;
    for (auto entry = masked.begin(); entry != masked.end();) {
      const Index start = entry->row;
      if (start > first) {
        visit(panel.middle_rows({first, start - first}));
      }
      for (first = start; entry != masked.end() && entry->row <= first + max_gap &&
                          entry->row < start + get_copy_height(panel);
           ++entry) {
        first = entry->row + 1;
      }
      std::vector<Index> rows(static_cast<std::size_t>(first - start));
      std::ranges::iota(rows, start);
      visit(MaskedRows<Scalar>(panel, rows, masked).block());
    }
    if (first < panel.rows()) {
      visit(panel.middle_rows({first, panel.rows() - first}));
    }
  }

 private:
  using Real = Wide<Scalar>;
  static constexpr Real code_ranges = 10;

  Real get_width(Index column) const {
    return Real{limits_.range.maximum(column)} - limits_.range.minimum(column);
  }

  /// Whether a row's scores are beyond those of one normal row in a million.
  static bool are_extreme(double squared_norm, Index factors) {
    const auto d = static_cast<double>(factors);
    return squared_norm > d && gamma_tails(d / 2, squared_norm / 2).upper < 1e-6;
  }

  /// The number of rows to copy at a time, which bounds the memory.
  static Index get_copy_height(const Block<Scalar>& panel) {
    constexpr Index max_entries = 1 << 18;
    return panel.is_sparse() ? panel.rows() : std::max<Index>(max_entries / panel.cols(), 1);
  }

  std::vector<EntryIndex> find_outside_limits(const Block<Scalar>& panel) const {
    if (limits_.empty()) {
      return {};
    }
    std::vector<EntryIndex> outside =
        panel.is_sparse() ? search_sparse(panel) : search_dense(panel);
    std::ranges::sort(outside);
    return outside;
  }

  std::vector<EntryIndex> search_dense(const Block<Scalar>& panel) const {
    std::vector<EntryIndex> outside;
    std::mutex mutex;
    parallel_for(Split(panel.cols(), panel.rows(), 256), [&](Range columns) {
      std::vector<EntryIndex> part;
      find_entries_outside(panel.dense().middle_cols(columns.first, columns.size),
                           &limits_.lower(columns.first), &limits_.upper(columns.first), part);
      const std::scoped_lock lock(mutex);
      for (const EntryIndex entry : part) {
        outside.push_back({entry.row, columns.first + entry.column});
      }
    });
    return outside;
  }

  std::vector<EntryIndex> search_sparse(const Block<Scalar>& panel) const {
    std::vector<EntryIndex> outside;
    panel.for_each_entry([&](Index i, Index j, Scalar value) {
      if ((value < limits_.lower(j) || value > limits_.upper(j)) && value != 0 &&
          std::isfinite(value)) {
        outside.push_back({i, j});
      }
    });
    for (const Index j : limits_.nonzero_columns) {
      for (Index i = 0; i < panel.rows(); ++i) {
        if (panel(i, j) == 0) {
          outside.push_back({i, j});
        }
      }
    }
    return outside;
  }

  /// Appends the `candidates` in `rows` that the other entries of their row do not explain.
  void confirm_candidates(const Block<Scalar>& panel, std::span<const Index> rows,
                          std::span<const EntryIndex> candidates,
                          std::vector<OutOfRangeEntry>& result) const {
    Matrix<Scalar> scores(count(rows), model_.loadings.cols());
    conditioner_.score(MaskedRows<Scalar>(panel, rows, candidates).block(), true, writable(scores));
    for (Index r = 0; r < scores.rows(); ++r) {
      const View<const Scalar> z = view(scores).row_vector(r);
      const Real min_ranges =
          are_extreme(static_cast<double>(sum_squares(z)), scores.cols()) ? code_ranges : Real(0.5);
      for (const auto [i, j] : get_row_entries(candidates, rows[static_cast<std::size_t>(r)])) {
        const Real residual =
            Real{panel(i, j)} - model_.mean(j) - dot(view(model_.loadings).row_vector(j), z);
        if (std::abs(residual) > min_ranges * get_width(j)) {
          result.push_back({{i, j}, static_cast<double>(residual * model_.whitening(j))});
        }
      }
    }
  }

  const FactorState<Scalar>& model_;
  const RangeLimits<Scalar>& limits_;
  Rows<Scalar> rows_;
  Conditioner<Scalar> conditioner_;
};

/// `rows` as a model with these `factors` predicts from them.
template <class Scalar>
Rows<Scalar> screen_rows(const FactorModel<Scalar>& factors, Rows<Scalar> rows) {
  if (!Access::range_limits(factors).empty()) {
    rows.set_panel_filter(
        [screen = std::make_shared<const RangeScreen<Scalar>>(factors, rows)](
            const Block<Scalar>& panel, const typename Rows<Scalar>::Visit& visit) {
          screen->visit_screened(panel, visit);
        });
  }
  return rows;
}

/// Whether one observation of the right size is within the limits. If so, nothing is allocated.
template <class Scalar, class X>
bool is_within_limits(const FactorModel<Scalar>& factors, const X& x) {
  const RangeLimits<Scalar>& limits = Access::range_limits(factors);
  std::vector<EntryIndex> outside;
  if (!limits.empty()) {
    const auto& values = in_memory(x);
    find_entries_outside(as_row(values), limits.lower.data(), limits.upper.data(), outside);
  }
  return outside.empty();
}

}  // namespace lfm::detail
