// Says where a GPU kernel wants each of its inputs. ConcatV2, for example,
// reads any number of tensors on the device and then its axis on the host:
//
//   {AnyNumber(kDevice), kHost}

#ifndef STEPSCOPE_RUNTIME_OPS_INPUT_PLACES_H_
#define STEPSCOPE_RUNTIME_OPS_INPUT_PLACES_H_

#include <algorithm>
#include <array>
#include <initializer_list>

namespace stepscope {

enum class InputPlace {
  kDevice,
  // A shape, an axis or an index, which the kernel reads before it queues work.
  kHost,
  // The kernel only passes the input on, or moves the input itself.
  kAnywhere,
};

class InputPlaces {
 public:
  // The place of one input, or of any number of adjacent inputs.
  struct Entry {
    constexpr Entry(InputPlace where = InputPlace::kDevice,
                    bool any_number = false)
        : place(where), repeats(any_number) {}

    InputPlace place;
    bool repeats;
  };

  // At most one of the entries may repeat.
  constexpr InputPlaces(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) Append(entry);
  }

  constexpr void Append(Entry entry) {
    if (entry.repeats) repeated_ = size_;
    entries_[size_++] = entry;
  }

  constexpr InputPlace Of(int input, int num_inputs) const {
    if (input < repeated_) return entries_[input].place;
    // The entries after the repeated entry belong to the last inputs.
    return entries_[std::max(repeated_, size_ - (num_inputs - input))].place;
  }

 private:
  static constexpr int kMaxEntries = 6;

  std::array<Entry, kMaxEntries> entries_;
  int size_ = 0;
  // The position of the entry that repeats, or kMaxEntries if no entry does.
  int repeated_ = kMaxEntries;
};

constexpr InputPlaces::Entry AnyNumber(InputPlace place) {
  return {place, true};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_INPUT_PLACES_H_
