#include "spate/hub/media/sound_file.hpp"

#include <cstdio>
#include <mutex>

#include "spate/compiler/base/error.hpp"

namespace spate::hub {

SoundFile SoundBytes::open(int mode, SF_INFO& info) {
  static constexpr auto kOwn = [](void* self) -> SoundBytes& { return *static_cast<SoundBytes*>(self); };
  SF_VIRTUAL_IO functions{
      .get_filelen = [](void* self) { return kOwn(self).size(); },
      .seek = [](sf_count_t offset, int from, void* self) -> sf_count_t {
        SoundBytes& own = kOwn(self);
        const int64_t target = offset + (from == SEEK_CUR ? own.position_ : from == SEEK_END ? own.size() : 0);
        return target < 0 ? -1 : own.position_ = target;
      },
      .read =
          [](void* bytes, sf_count_t count, void* self) {
            const int64_t done = kOwn(self).read(kOwn(self).position_, static_cast<char*>(bytes), count);
            kOwn(self).position_ += done;
            return done;
          },
      .write =
          [](const void* bytes, sf_count_t count, void* self) {
            const int64_t done = kOwn(self).write(kOwn(self).position_, static_cast<const char*>(bytes), count);
            kOwn(self).position_ += done;
            return done;
          },
      .tell = [](void* self) { return kOwn(self).position_; }};
  // Why opening failed is kept in one place for the whole process.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  SoundFile file(sf_open_virtual(&functions, mode, &info, this), sf_close);
  if (!file) throw Error(sf_strerror(nullptr));
  return file;
}

}  // namespace spate::hub
