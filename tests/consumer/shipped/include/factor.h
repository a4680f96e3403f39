#pragma once
#include "factor.h"
#include "seven.h"
#define FACTOR SEVEN
