#pragma once

// The times of commands, from their events to the ledger.

#include "layer/core/objects.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// Counts a command in its row, and returns how many its time will stand for: zero if it is not to be timed.
/// An event costs about as much as a short command, so once a row is known to be short, few of its commands get one.
double count_command(Row& row, double bytes);
/// The driver has refused it.
void uncount_command(Row& row, double bytes);

/// Keeps a reference to the event until the command has ended and its time has been read.
void await_time(tooling::EventHandle event, const SeenQueue& queue, Row& row, double weight);
bool is_awaited(cl_event event);

/// Reads the times of the commands that have ended.
void read_times() noexcept;

/// Adds a call that the host has spent this time in.
void add_host_time(Row& row, double begin, double end);
/// By a clock that all processes share.
double seconds_now();

}  // namespace wavecl::layer
