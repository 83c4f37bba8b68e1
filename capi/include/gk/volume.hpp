// Ownership and exceptions for gk/volume.h, which is the manual.
#ifndef GK_VOLUME_HPP
#define GK_VOLUME_HPP

#include "gk/gk.hpp"

namespace gk {
inline namespace v1 {

class Volume : public detail::Handle<gk_volume, gk_volume_retain, gk_volume_release> {
 public:
  Volume(const Buffer& values, std::int32_t order, gk_volume_options options = {}) {
    options.struct_size = sizeof options;
    check(gk_volume_create(values.get(), order, &options, receive()));
  }

  void transform(const Buffer& matrices, const Buffer& output) const {
    check(gk_volume_transform(get(), matrices.get(), nullptr, output.get()));
  }

  void transform(const Buffer& matrices, const Buffer& origin, const Buffer& output) const {
    check(gk_volume_transform(get(), matrices.get(), origin.get(), output.get()));
  }

  void sample(const Buffer& coordinates, const Buffer& output) const {
    check(gk_volume_sample(get(), coordinates.get(), output.get()));
  }

  [[nodiscard]] std::int64_t texture(gk_texture_address address = GK_TEXTURE_CLAMP,
                                     gk_texture_filter filter = GK_TEXTURE_LINEAR,
                                     bool normalized = false) const {
    return query<std::int64_t>(gk_volume_get_texture, address, filter, normalized ? 1 : 0);
  }
};

inline void spline_filter(const Buffer& input, gk_boundary boundary, const Buffer& output) {
  check(gk_spline_filter(input.get(), boundary, output.get()));
}

}  // namespace v1
}  // namespace gk

#endif
