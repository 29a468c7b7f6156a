// The scans of polygons, splines and strips, compiled for each instruction set.
#pragma once

#include "edge_table.hpp"
#include "strip_rows.hpp"
#define SHAPEBENCH_SCANS "curves/scans.inc"
#include "common/dispatch.hpp"
