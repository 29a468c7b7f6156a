#include "merge_scans.inc"
#include "signature_scans.inc"
#include "span_scans.inc"

struct Scans : MergeScans, SignatureScans, SpanScans {};
