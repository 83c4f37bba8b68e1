"""The resampling functions of `scipy.ndimage`, for orders 0, 1 and 3 in one to three dimensions."""

from gk.ndimage._interpolation import affine_transform, map_coordinates, rotate, shift, spline_filter, zoom

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "spline_filter", "zoom"]
