#pragma once

/// @file
/// What the shared libraries export.

/// Marks what the shared libraries export. All else in them is hidden.
#define WAVECL_API __attribute__((visibility("default")))
