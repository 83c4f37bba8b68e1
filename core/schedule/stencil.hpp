// Recognises a reduction over sliding windows, whose neighbouring rows have most of their values in common.
#pragma once

#include "core/schedule/statement.hpp"

namespace gk::program {

/// The reduction's expression has the axes of the results, and then those of a window.
struct Stencil {
  Extents results;
  Extents window;  // Along each axis of the results. It is 1 where none of the window's own axes slides.
  Extents steps;   // From one result's window to the next. It is 0 where they are the same.
  Extents slides;  // For each of the window's own axes, that of the results along which it slides.
  /// What the windows slide over. It has an axis for each of the results'.
  Expression staged;
  /// The reduction's expression, with those values as given.
  Expression rest;
};

/// None unless all the axes of a row slide, by steps that are short and leave no gap.
std::optional<Stencil> find_stencil(const Reduce& reduce);

}  // namespace gk::program
