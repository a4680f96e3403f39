#include "mpi/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "runtime.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

/// Staged memory starts with the message's length.
constexpr std::size_t header_bytes = 128;

/// MPI counts in `int`, so a long message goes in pieces. They are many, since a transport that copies in fragments
/// moves only a few for each request between two polls.
template <class Post>
void post_pieces(std::byte* data, std::size_t bytes, std::vector<MPI_Request>& requests, const Post& post) {
  const std::size_t piece = std::clamp<std::size_t>(std::bit_ceil(bytes / 256), 128 << 10, 1 << 30);
  for (std::size_t done = 0; done < bytes; done += piece) {
    check_mpi(
        post(data + done, static_cast<int>(std::min(piece, bytes - done)), &requests.emplace_back(MPI_REQUEST_NULL)));
  }
}

MPI_Datatype datatype_of(const Type& type) {
  const std::array<MPI_Datatype, 11> types{MPI_INT8_T,        MPI_UINT8_T,  MPI_INT16_T, MPI_UINT16_T,
                                           MPI_INT32_T,       MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T,
                                           MPI_DATATYPE_NULL, MPI_FLOAT,    MPI_DOUBLE};
  return types.at(static_cast<std::size_t>(type.scalar) - static_cast<std::size_t>(Scalar::i8));
}

std::uint64_t* header_of(const HostMemory<std::byte>& staged) {
  return reinterpret_cast<std::uint64_t*>(staged.data());
}

}  // namespace

Network::Network(MPI_Comm ranks, const std::function<Context(MPI_Comm)>& open)
    : channel_(std::make_shared<Channel>(ranks)) {
  const auto lock = lock_mpi();
  std::array<char, 2000> cause{};
  try {
    context_ = open(channel_->data);
  } catch (const std::exception& error) {
    fmt::format_to_n(cause.data(), cause.size() - 1, "Rank {} failed: {}", rank(), error.what());
  }
  int first_failed = context_ ? size() : rank();
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, channel_->data));
  if (first_failed == size()) return;
  check_mpi(MPI_Bcast(cause.data(), cause.size(), MPI_CHAR, first_failed, channel_->data));
  throw DeviceError(cause.data());
}

Network::~Network() {
  try {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended) throw Error("MPI was finalised first. Destroy the communicator before that.");
    if (std::uncaught_exceptions() > exceptions_) {
      fail(std::make_exception_ptr(
          Error("it left with an exception. Call its work through Communicator::run to pass on the cause.")));
    }
    // Its own commands go on meanwhile, and the notices end those that have no partner.
    channel_->close();
    for (const Event& event : pending_) event.wait();
  } catch (const std::exception& error) {
    warn(fmt::format("A communicator did not end cleanly. {}", error.what()));
  }
  for (const auto& [bytes, blocks] : staged_) {
    for (const auto& [memory, last_use] : blocks) {
      auto lock = Internals::runtime(*context_).engine->lock();
      if (const CommandPtr& command = Internals::command(last_use))
        Internals::runtime(*context_).memory->pool().keep_until(std::make_shared<Staged>(memory), {command});
    }
  }
}

void Network::fail(const std::exception_ptr& cause) {
  const auto lock = lock_mpi();
  channel_->fail(describe(cause));
}

void Network::require_rank(int peer) const {
  if (peer < 0 || peer >= size())
    throw ArgumentError(fmt::format("There is no rank {} among {}. Count ranks from 0.", peer, size()));
}

std::uint64_t Network::number(Channel::Count count, int peer) {
  require_rank(peer);
  const auto lock = lock_mpi();
  return channel_->next(count, peer);
}

Network::Staged Network::stage(std::size_t bytes) {
  const std::size_t needed = bytes + header_bytes;
  const std::size_t capacity = round_up(needed, std::max<std::size_t>(std::bit_floor(needed) / 8, 4096));
  auto& blocks = staged_[capacity];
  if (blocks.empty() || !blocks.front().second.done() || Internals::command(blocks.front().second)->error)
    return context_->pinned<std::byte>(capacity);
  Staged memory = blocks.front().first;
  blocks.pop_front();
  return memory;
}

void Network::recycle(Staged memory, const Event& last_use) {
  if (Internals::command(last_use)) staged_[memory.size()].emplace_back(std::move(memory), last_use);
}

Event Network::submit(Exchange exchange, const After& order) {
  struct Progress {
    Exchange exchange;
    std::size_t step = 0;
    std::vector<MPI_Request> requests{};
  };
  const auto advance = [channel = channel_](Progress& p) {
    for (;; p.requests.clear(), p.exchange.steps[p.step++](p.requests)) {
      int done = 0;
      check_mpi(MPI_Testall(static_cast<int>(p.requests.size()), p.requests.data(), &done, MPI_STATUSES_IGNORE));
      if (done && p.step == p.exchange.steps.size()) return true;
      channel->require_health();
      if (!done) break;
    }
    const bool collective = p.exchange.partner == Channel::collectives;
    for (int peer = collective ? 0 : p.exchange.peer; peer < (collective ? channel->size : p.exchange.peer + 1);
         ++peer) {
      channel->require_partner(p.exchange.partner, peer, p.exchange.number);
    }
    return false;
  };
  Order main{exchange.name, CommandKind::host};
  const auto poll = [advance, channel = channel_, p = std::make_shared<Progress>(Progress{std::move(exchange)})] {
    const auto lock = lock_mpi();
    try {
      return advance(*p);
    } catch (const Error& error) {
      if (!p->requests.empty()) Channel::abandon(p);
      channel->fail(error.what());
      throw;
    }
  };
  Engine& engine = *Internals::runtime(*context_).engine;
  Event event;
  Event reported;
  {
    const auto lock = engine.enter();
    engine.follow(main, order);
    event = engine.event(engine.submit_polled(main, poll, false));
    // If what it depends on fails, it never starts; the other ranks must still hear.
    Order report{"report a failure", CommandKind::host};
    report.follow(Internals::command(event), false);
    reported = engine.event(engine.submit_polled(
        report,
        [channel = channel_, command = Internals::command(event)] {
          const auto guard = lock_mpi();
          if (command->error) channel->fail(describe(command->error));
          return true;
        },
        false));
  }
  while (!pending_.empty() && pending_.front().done()) pending_.pop_front();
  pending_.push_back(reported);
  return event;
}

Event Network::submit_collective(std::string_view name, std::shared_ptr<void> memory, std::vector<Step> steps,
                                 After order) {
  // MPI matches collectives by the order in which they start.
  order.events.push_back(last_collective_);
  return last_collective_ = submit(
             {name, Channel::collectives, 0, number(Channel::collectives, 0), std::move(memory), std::move(steps)},
             order);
}

Event Network::send(const AnyBuffer& buffer, int to, const After& order) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = number(Channel::sends, to);
  const std::size_t bytes = buffer.size_bytes();
  const Staged staged = stage(bytes);
  *header_of(staged) = bytes;
  const Step post = [=, comm = channel_->data, tag = channel_->tag(id)](std::vector<MPI_Request>& requests) {
    const auto one = [&](std::byte* data, int count, MPI_Request* request) {
      return MPI_Isend(data, count, MPI_BYTE, to, tag, comm, request);
    };
    post_pieces(staged.data(), sizeof(std::uint64_t), requests, one);
    post_pieces(staged.data() + header_bytes, bytes, requests, one);
  };
  const Event fetched = buffer.as<std::byte>().read_async({staged.data() + header_bytes, bytes}, order);
  Event sent =
      submit({"MPI send", Channel::receives, to, id, std::make_shared<Staged>(staged), {post}}, after(fetched));
  recycle(staged, sent);
  return sent;
}

Event Network::receive(const AnyBuffer& buffer, int from, const After& order) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = number(Channel::receives, from);
  const std::size_t bytes = buffer.size_bytes();
  const Staged staged = stage(bytes);
  const auto one = [from, comm = channel_->data, tag = channel_->tag(id)](std::byte* data, int count,
                                                                          MPI_Request* request) {
    return MPI_Irecv(data, count, MPI_BYTE, from, tag, comm, request);
  };
  const Step length = [=](std::vector<MPI_Request>& requests) {
    post_pieces(staged.data(), sizeof(std::uint64_t), requests, one);
  };
  const Step contents = [=](std::vector<MPI_Request>& requests) {
    if (*header_of(staged) != bytes) {
      throw ArgumentError(fmt::format("Rank {} sent {} bytes to a buffer of {}. Give both sides the same size.", from,
                                      *header_of(staged), bytes));
    }
    post_pieces(staged.data() + header_bytes, bytes, requests, one);
  };
  After arrived = order;
  arrived.events.push_back(
      submit({"MPI receive", Channel::sends, from, id, std::make_shared<Staged>(staged), {length, contents}}, {}));
  Event stored = buffer.as<std::byte>().write_async(std::span(staged.data() + header_bytes, bytes), arrived);
  recycle(staged, stored);
  return stored;
}

Event Network::all_reduce(const AnyBuffer& buffer, Operation operation, const After& order) {
  const std::lock_guard lock(mutex_);
  const Staged staged = stage(buffer.size_bytes());
  const std::span contents(staged.data() + header_bytes, buffer.size_bytes());
  // The greatest of a value and the greatest of its complement show whether all ranks have the same.
  std::uint64_t* header = header_of(staged);
  header[0] = buffer.size() << 8 | static_cast<unsigned>(operation) << 4 | static_cast<unsigned>(buffer.type().scalar);
  header[1] = (UINT64_MAX >> 1) - header[0];
  const Step agree = [=, comm = channel_->data](std::vector<MPI_Request>& requests) {
    check_mpi(
        MPI_Iallreduce(MPI_IN_PLACE, header, 2, MPI_INT64_T, MPI_MAX, comm, &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  const Step fold = [=, comm = channel_->data, type = buffer.type()](std::vector<MPI_Request>& requests) {
    if (header[1] != (UINT64_MAX >> 1) - header[0])
      throw ArgumentError("all_reduce: the ranks differ in length, type or operation. Make them the same.");
    const std::array<MPI_Op, 3> operations{MPI_SUM, MPI_MIN, MPI_MAX};
    post_pieces(contents.data(), contents.size(), requests, [&](std::byte* data, int bytes, MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, data, bytes / static_cast<int>(type.size), datatype_of(type),
                            operations.at(static_cast<std::size_t>(operation)), comm, request);
    });
  };
  const Event fetched = buffer.as<std::byte>().read_async(contents, order);
  const Event folded =
      submit_collective("MPI all-reduce", std::make_shared<Staged>(staged), {agree, fold}, after(fetched));
  Event stored = buffer.as<std::byte>().write_async(contents, after(folded));
  recycle(staged, stored);
  return stored;
}

std::vector<std::uint64_t> Network::exchange_words(
    std::span<const std::uint64_t> own, std::size_t total,
    const std::function<int(const std::uint64_t*, std::uint64_t*, MPI_Request*)>& post) {
  const auto words = std::make_shared<std::vector<std::uint64_t>>(total);
  words->insert(words->end(), own.begin(), own.end());
  const Step step = [=](std::vector<MPI_Request>& requests) {
    check_mpi(post(words->data() + total, words->data(), &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  std::unique_lock lock(mutex_);
  const Event exchanged = submit_collective("MPI collective", words, {step}, {});
  lock.unlock();
  exchanged.wait();
  return {words->begin(), words->begin() + static_cast<std::ptrdiff_t>(total)};
}

std::vector<std::uint64_t> Network::all_gather(std::span<const std::uint64_t> own) {
  return all_gather(own, std::vector<int>(static_cast<std::size_t>(size()), static_cast<int>(own.size())));
}

std::vector<std::uint64_t> Network::all_gather(std::span<const std::uint64_t> own, const std::vector<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::inclusive_scan(counts.begin(), counts.end(), starts.begin() + 1);
  return exchange_words(own, static_cast<std::size_t>(starts.back()),
                        [counts, starts, count = static_cast<int>(own.size()), comm = channel_->data](
                            const std::uint64_t* in, std::uint64_t* out, MPI_Request* request) {
                          return MPI_Iallgatherv(in, count, MPI_UINT64_T, out, counts.data(), starts.data(),
                                                 MPI_UINT64_T, comm, request);
                        });
}

std::vector<std::uint64_t> Network::all_to_all(std::span<const std::uint64_t> own) {
  return exchange_words(own, own.size(),
                        [comm = channel_->data](const std::uint64_t* in, std::uint64_t* out, MPI_Request* request) {
                          return MPI_Ialltoall(in, 1, MPI_UINT64_T, out, 1, MPI_UINT64_T, comm, request);
                        });
}

}  // namespace wavecl::detail
