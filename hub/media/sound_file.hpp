#pragma once

#include <memory>

#include <sndfile.h>

namespace spate::hub {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

/// What libsndfile reads or writes in place of a file.
class SoundBytes {
 public:
  virtual ~SoundBytes() = default;

  /// It outlives the result. Throws an Error with the library's words.
  SoundFile open(int mode, SF_INFO& info);

 protected:
  // These never throw, and give how many bytes they took.
  virtual int64_t read(int64_t /*offset*/, char* /*bytes*/, int64_t /*count*/) { return 0; }
  virtual int64_t write(int64_t /*offset*/, const char* /*bytes*/, int64_t /*count*/) { return 0; }
  virtual int64_t size() const = 0;

 private:
  int64_t position_ = 0;
};

}  // namespace spate::hub
