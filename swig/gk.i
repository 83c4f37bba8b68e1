// The one interface for every language: the C headers themselves. What differs between languages is in
// language.i, which SWIG finds in that language's folder.
%module gk

%{
#include "gk/gk.h"
%}

// Not stdint.i, whose idea of int64_t differs from the compiler's on some platforms.
%apply int { int32_t };
%apply unsigned { uint32_t };
%apply long long { int64_t };

%include "language.i"

%include "gk/base.h"
%include "gk/context.h"
%include "gk/buffer.h"
#ifndef SWIGPYTHON  // Python has capsules for these.
%include "gk/dlpack.h"
#endif
%include "gk/event.h"
%include "gk/fft.h"
%include "gk/program.h"
%include "gk/report.h"
%include "gk/module.h"
%include "gk/volume.h"
%include "gk/linalg.h"
%include "gk/sparse.h"
