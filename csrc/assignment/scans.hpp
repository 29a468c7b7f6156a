// The solver's scans, compiled for each instruction set.
#pragma once

#include "candidates.hpp"
#define SHAPEBENCH_SCANS "assignment/row_scans.inc"
#include "common/dispatch.hpp"
