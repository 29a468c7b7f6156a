#include "signature_scans.inc"
#include "span_scans.inc"

struct Scans : SignatureScans, SpanScans {};
