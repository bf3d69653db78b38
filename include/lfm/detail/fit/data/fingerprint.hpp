#pragma once

#include <atomic>
#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/core/rows/block.hpp>

namespace lfm::detail {

/// Adds a hash of each value and its position to a wrapping sum.
template <class Scalar>
struct HashKernel {
  using Word = BitsOf<Scalar>;
  View<const Scalar> lines;
  Word first_key;
  Word line_step;  ///< The key of a position grows by these.
  Word position_step;
  Word* total;

  template <class Words>
  LFM_INLINE static void add(Words& sum, const Words& keyed) {
    const Words mixed =
        (keyed ^ (keyed >> (4 * sizeof(Word)))) * static_cast<Word>(scramble(1) | 1);
    sum += mixed ^ (mixed >> (4 * sizeof(Word)));
  }

  template <int Lanes>
  LFM_INLINE void run() const {
    using S = Simd<Word, Lanes>;
    using Stored = std::conditional_t<sizeof(Scalar) == 4, float, double>;
    Word steps[Lanes];
    for (Word lane = 0; lane < Lanes; ++lane) {
      steps[lane] = lane * position_step;
    }
    typename S::Vec sums{};
    Word tail_sum = 0;
    for (Index line = 0; line < lines.rows; ++line) {
      const Word key = first_key + static_cast<Word>(line) * line_step;
      typename S::Vec keys;
      S::load(keys, steps);
      keys += key;
      Index position = 0;
      for (; Lanes > 1 && lines.col_stride == 1 && position + Lanes <= lines.cols;
           position += Lanes) {
        typename S::Vec values;
        std::memcpy(&values, &lines(line, position), sizeof values);
        values += keys;
        add(sums, values);
        keys += Lanes * position_step;
      }
      for (; position < lines.cols; ++position) {
        add<Word>(tail_sum, std::bit_cast<Word>(static_cast<Stored>(lines(line, position))) + key +
                                static_cast<Word>(position) * position_step);
      }
    }
    *total += tail_sum + S::sum(sums);
  }
};

/// Tells whether two passes saw the same value in every position. It is a wrapping sum, so the rows
/// may be cut into any blocks, in either storage order, and added by any threads.
template <class Scalar>
class Fingerprint {
 public:
  Index rows() const { return rows_; }
  BitsOf<Scalar> hash() const { return hash_; }

  void reset() {
    rows_ = 0;
    hash_ = 0;
  }

  void add(const Block<Scalar>& block) {
    using Word = BitsOf<Scalar>;
    constexpr auto down = static_cast<Word>(scramble(2) | 1);
    constexpr auto across = static_cast<Word>(scramble(3) | 1);
    const bool by_rows = block.dense().by_rows();
    const View<const Scalar> lines = by_rows ? block.dense() : block.dense().transposed();
    const Word line_step = by_rows ? down : across;
    parallel_for(Split(lines.rows, 2 * lines.cols), [&](Range part) {
      const Word key =
          static_cast<Word>(block.first_row()) * down + static_cast<Word>(part.first) * line_step;
      Word sum = 0;
      dispatch<Scalar>(HashKernel<Scalar>{lines.middle_rows(part.first, part.size), key, line_step,
                                          by_rows ? across : down, &sum},
                       lines.cols);
      hash_ += sum;
    });
    rows_ += block.rows();
  }

 private:
  std::atomic<Index> rows_ = 0;
  std::atomic<BitsOf<Scalar>> hash_ = 0;
};

}  // namespace lfm::detail
