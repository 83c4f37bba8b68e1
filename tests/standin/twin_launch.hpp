// What the stand-in driver hands to each thread of a twin's kernel.
#pragma once

namespace gk::standin {

struct TwinLaunch {
  void* kernel;
  void** parameters;
  const unsigned* grid;
  const unsigned* block;
};

}  // namespace gk::standin
