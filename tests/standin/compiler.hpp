// The "cubins" of the stand-in for NVRTC, which are shared libraries for the host.
#pragma once

namespace gk::standin {

/// The dlopen handle of an image that the stand-in compiled; null if it is something else.
void* load_image(const void* image);

}  // namespace gk::standin
