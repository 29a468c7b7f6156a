// All that is compiled once for each instruction set.

#include "packs.inc"
#include "row_scans.inc"
#include "path_scans.inc"
#include "edge_scans.inc"
#include "spline_scans.inc"
#include "jump_scans.inc"

struct Scans : RowScans, PathScans, EdgeScans, SplineScans, JumpScans {};
