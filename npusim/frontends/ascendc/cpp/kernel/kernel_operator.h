// npusim's stand-in for the Ascend C library. Each call only tells the runtime that it was made.
// Scalar work inside calls/ is not counted, as the timing model prices those calls as wholes.
#pragma once
#include "language.h"
#include "tensors.h"
#include "calls/pipe.h"
#include "calls/system.h"
#include "calls/copies.h"
#include "calls/elementwise.h"
#include "calls/rearranging.h"
#include "calls/reductions.h"
#include "scalars.h"
#include "library.h"
#include "rows.h"
#include "maths.h"
#include "tiling.h"
#include "entry.h"
