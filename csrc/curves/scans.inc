#include "edge_scans.inc"
#include "jump_scans.inc"
#include "outline_scans.inc"
#include "spline_scans.inc"

struct Scans : EdgeScans, JumpScans, OutlineScans, SplineScans {};
