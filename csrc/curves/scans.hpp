// The scans of polygons, splines and strips, compiled for each instruction set.
#pragma once

#include "edge_table.hpp"
#include "outline_terms.hpp"
#include "strip_rows.hpp"
#define SHAPEBENCH_SCANS "curves/scans.inc"
#include "common/dispatch.hpp"
