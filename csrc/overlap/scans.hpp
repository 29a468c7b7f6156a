// This module's scans, compiled for each instruction set.
#pragma once

#include <vector>

#include "signature_block.hpp"
#include "span_groups.hpp"
#define SHAPEBENCH_SCANS "overlap/scans.inc"
#include "common/dispatch.hpp"
