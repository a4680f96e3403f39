#include "mpi/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "mpi/fold.hpp"

namespace wavecl::detail {
namespace {

/// A message starts with this. Its first bytes travel with it, so that a short one is one MPI message.
struct alignas(64) Header {
  std::uint64_t bytes;
  Type type;
};
constexpr std::size_t bytes_with_header = 2048;

/// How the ranks find out whether they make the same collective call.
struct Agreement {
  static constexpr int text_bytes = 256;

  /// The greatest of a value and the greatest of its negative show whether all ranks have the same.
  std::array<std::int64_t, 2> hash;
  std::string own;
  std::string all{};  ///< Gathered only if they differ.
  std::shared_ptr<void> memory;

  bool holds() const { return hash[0] == -hash[1]; }
  [[noreturn]] void refuse() const {
    const auto text = [this](std::size_t rank) { return std::string_view(&all[rank * text_bytes]); };
    std::size_t other = 1;
    while ((other + 1) * text_bytes < all.size() && text(other) == text(0)) ++other;
    throw ArgumentError(
        fmt::format("The ranks differ in their next collective call. Rank 0 calls {}, and rank {} calls {}. "
                    "Make the same calls in the same order, with the same length, type and operation.",
                    text(0), other, text(other)));
  }
};

/// MPI counts in `int`, so a long message goes in pieces. They are many, since a transport that copies in fragments
/// moves only a few for each request between two polls.
template <class Post>
void post_pieces(std::span<std::byte> data, std::vector<MPI_Request>& requests, const Post& post) {
  const std::size_t bytes = data.size();
  const std::size_t piece = std::clamp<std::size_t>(std::bit_ceil(bytes / 256), 128 << 10, 1 << 30);
  for (std::size_t done = 0; done < bytes; done += piece) {
    check_mpi(
        post(&data[done], static_cast<int>(std::min(piece, bytes - done)), &requests.emplace_back(MPI_REQUEST_NULL)));
  }
}

Header& header_of(const HostMemory<std::byte>& staged) { return *reinterpret_cast<Header*>(staged.data()); }
std::span<std::byte> contents_of(const HostMemory<std::byte>& staged, std::size_t bytes) {
  return {staged.data() + sizeof(Header), bytes};
}
/// What does not travel with the header.
std::span<std::byte> rest_of(std::span<std::byte> contents) {
  return contents.subspan(std::min(contents.size(), bytes_with_header));
}

void require_fit(const Header& sent, int from, std::size_t bytes, const Type& type) {
  if (sent.bytes != bytes)
    throw ArgumentError(fmt::format("Rank {} sent {} bytes to a buffer of {}. Give both sides the same size.", from,
                                    sent.bytes, bytes));
  if (bytes == 0 || sent.type.scalar == type.scalar || sent.type.scalar == Scalar::untyped ||
      type.scalar == Scalar::untyped)
    return;
  throw ArgumentError(
      fmt::format("Rank {} sent {} to a buffer of {}. Give both sides the same type, or pass as<std::byte>().", from,
                  sent.type.name(), type.name()));
}

}  // namespace

Network::Network(MPI_Comm ranks, const std::function<Context(MPI_Comm)>& open)
    : exchanges_(std::make_shared<Exchanges>(ranks)), channel_(exchanges_->channel) {
  const auto lock = lock_mpi();
  std::array<char, 2000> cause{};
  try {
    exchanges_->patience = RankHost::patience();
    context_ = open(channel_.data);
  } catch (const std::exception& error) {
    fmt::format_to_n(cause.data(), cause.size() - 1, "Rank {} failed: {}", rank(), error.what());
  }
  int first_failed = context_ ? size() : rank();
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, channel_.data));
  if (first_failed == size()) return;
  check_mpi(MPI_Bcast(cause.data(), cause.size(), MPI_CHAR, first_failed, channel_.data));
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
    channel_.end_calls();
    for (const Event& event : pending_) event.wait();
    if (const std::optional<std::string> failure = channel_.leave()) throw Error(*failure);
  } catch (const std::exception& error) {
    RankHost::warn(fmt::format("A communicator did not end cleanly. {}", error.what()));
  }
  for (const auto& [bytes, blocks] : staged_) {
    for (const auto& [memory, last_use] : blocks)
      RankHost::keep_until(*context_, std::make_shared<Staged>(memory), last_use);
  }
}

void Network::fail(const std::exception_ptr& cause) {
  const auto lock = lock_mpi();
  channel_.fail(RankHost::describe(cause));
}

void Network::require_rank(int peer) const {
  if (peer < 0 || peer >= size())
    throw ArgumentError(fmt::format("There is no rank {} among {}. Count ranks from 0.", peer, size()));
}

Network::Staged Network::stage(std::size_t bytes) {
  const std::size_t needed = std::max(bytes, bytes_with_header) + sizeof(Header);
  const std::size_t step = std::max<std::size_t>(std::bit_floor(needed) / 8, 4096);
  const std::size_t capacity = (needed + step - 1) / step * step;
  auto& blocks = staged_[capacity];
  if (blocks.empty() || !RankHost::ended_well(blocks.front().second)) return context_->pinned<std::byte>(capacity);
  Staged memory = blocks.front().first;
  blocks.pop_front();
  return memory;
}

void Network::recycle(Staged memory, const Event& last_use) {
  staged_[memory.size()].emplace_back(std::move(memory), last_use);
}

Event Network::submit(std::string_view name, const std::shared_ptr<Exchange>& exchange, const After& order) {
  while (!pending_.empty() && pending_.front().done()) pending_.pop_front();
  pending_.push_back(exchanges_->submit(*context_, name, exchange, order));
  return exchange->event;
}

Event Network::submit_collective(const std::string& call, std::shared_ptr<void> memory, const Step& step, After order) {
  const auto hash = static_cast<std::int64_t>(std::hash<std::string>{}(call) >> 1);
  const auto agreement = std::make_shared<Agreement>(
      Agreement{{hash, -hash}, call.substr(0, Agreement::text_bytes - 1), {}, std::move(memory)});
  agreement->own.resize(Agreement::text_bytes);
  const Step compare = [agreement, comm = channel_.data](std::vector<MPI_Request>& requests) {
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, agreement->hash.data(), 2, MPI_INT64_T, MPI_MAX, comm,
                             &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  const Step work = [=, comm = channel_.data,
                     ranks = static_cast<std::size_t>(size())](std::vector<MPI_Request>& requests) {
    if (agreement->holds()) return step(requests);
    agreement->all.resize(ranks * Agreement::text_bytes);
    check_mpi(MPI_Iallgather(agreement->own.data(), Agreement::text_bytes, MPI_CHAR, agreement->all.data(),
                             Agreement::text_bytes, MPI_CHAR, comm, &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  const Step judge = [agreement](std::vector<MPI_Request>&) {
    if (!agreement->holds()) agreement->refuse();
  };
  const std::shared_ptr<Exchange> exchange = exchanges_->open(Channel::collectives, 0);
  exchange->memory = agreement;
  exchange->steps = {compare, work, judge};
  // MPI matches collectives by the order in which they start.
  order.events.push_back(last_collective_);
  return last_collective_ =
             submit(call.starts_with("all_reduce") ? "MPI all-reduce" : "MPI collective", exchange, order);
}

Event Network::send(const AnyBuffer& buffer, int to, const After& order) {
  require_rank(to);
  const std::lock_guard lock(mutex_);
  const Staged staged = stage(buffer.size_bytes());
  const std::span contents = contents_of(staged, buffer.size_bytes());
  header_of(staged) = {contents.size(), buffer.type()};
  const Event fetched = buffer.as<std::byte>().read_async(contents, order);
  const std::shared_ptr<Exchange> exchange = exchanges_->open(Channel::sends, to);
  exchange->memory = std::make_shared<Staged>(staged);
  exchange->steps = {[=, comm = channel_.data, tag = channel_.tag(exchange->call)](std::vector<MPI_Request>& requests) {
    const auto one = [&](std::byte* data, int count, MPI_Request* request) {
      return MPI_Isend(data, count, MPI_BYTE, to, tag, comm, request);
    };
    post_pieces({staged.data(), rest_of(contents).data()}, requests, one);
    post_pieces(rest_of(contents), requests, one);
  }};
  Event sent = submit("MPI send", exchange, after(fetched));
  recycle(staged, sent);
  return sent;
}

Event Network::receive(const AnyBuffer& buffer, int from, const After& order) {
  require_rank(from);
  const std::lock_guard lock(mutex_);
  const Staged staged = stage(buffer.size_bytes());
  const std::span contents = contents_of(staged, buffer.size_bytes());
  const std::shared_ptr<Exchange> exchange = exchanges_->open(Channel::receives, from);
  const auto one = [from, comm = channel_.data, tag = channel_.tag(exchange->call)](std::byte* data, int count,
                                                                                    MPI_Request* request) {
    return MPI_Irecv(data, count, MPI_BYTE, from, tag, comm, request);
  };
  const Step first = [=](std::vector<MPI_Request>& requests) {
    post_pieces({staged.data(), sizeof(Header) + bytes_with_header}, requests, one);
  };
  const Step rest = [=, type = buffer.type()](std::vector<MPI_Request>& requests) {
    require_fit(header_of(staged), from, contents.size(), type);
    post_pieces(rest_of(contents), requests, one);
  };
  exchange->memory = std::make_shared<Staged>(staged);
  exchange->steps = {first, rest};
  After arrived = order;
  arrived.events.push_back(submit("MPI receive", exchange, {}));
  Event stored = buffer.as<std::byte>().write_async(contents, arrived);
  recycle(staged, stored);
  return stored;
}

Event Network::all_reduce(const AnyBuffer& buffer, Operation operation, const After& order) {
  const std::lock_guard lock(mutex_);
  const Staged staged = stage(buffer.size_bytes());
  const std::span contents = contents_of(staged, buffer.size_bytes());
  const Step step = [=, comm = channel_.data, type = buffer.type()](std::vector<MPI_Request>& requests) {
    const Fold fold(type, operation);
    post_pieces(contents, requests, [&](std::byte* data, int bytes, MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, data, bytes / static_cast<int>(type.size), fold.datatype, fold.op, comm,
                            request);
    });
  };
  const std::string call =
      fmt::format("all_reduce of {} {} with {}", buffer.size(), buffer.type().name(), to_string(operation));
  const Event fetched = buffer.as<std::byte>().read_async(contents, order);
  const Event folded = submit_collective(call, std::make_shared<Staged>(staged), step, after(fetched));
  Event stored = buffer.as<std::byte>().write_async(contents, after(folded));
  recycle(staged, stored);
  return stored;
}

Ranks::Words Network::exchange_words(
    const std::string& call, std::span<const std::uint64_t> own, std::size_t total,
    const std::function<int(const std::uint64_t*, std::uint64_t*, MPI_Request*)>& post) {
  const auto words = std::make_shared<Words>(total);
  words->insert(words->end(), own.begin(), own.end());
  const Step step = [=](std::vector<MPI_Request>& requests) {
    check_mpi(post(words->data() + total, words->data(), &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  std::unique_lock lock(mutex_);
  const Event exchanged = submit_collective(call, words, step, {});
  lock.unlock();
  exchanged.wait();
  return {words->begin(), words->begin() + static_cast<std::ptrdiff_t>(total)};
}

Ranks::Words Network::all_gather(const std::string& call, std::span<const std::uint64_t> own, std::vector<int> counts) {
  const auto count = static_cast<int>(own.size());
  counts.resize(static_cast<std::size_t>(size()), count);
  std::vector<int> starts(counts.size() + 1);
  std::inclusive_scan(counts.begin(), counts.end(), starts.begin() + 1);
  return exchange_words(call, own, static_cast<std::size_t>(starts.back()),
                        [=, comm = channel_.data](const std::uint64_t* in, std::uint64_t* out, MPI_Request* request) {
                          return MPI_Iallgatherv(in, count, MPI_UINT64_T, out, counts.data(), starts.data(),
                                                 MPI_UINT64_T, comm, request);
                        });
}

Ranks::Words Network::all_to_all(const std::string& call, std::span<const std::uint64_t> own) {
  return exchange_words(call, own, own.size(),
                        [share = static_cast<int>(own.size()) / size(), comm = channel_.data](
                            const std::uint64_t* in, std::uint64_t* out, MPI_Request* request) {
                          return MPI_Ialltoall(in, share, MPI_UINT64_T, out, share, MPI_UINT64_T, comm, request);
                        });
}

void Network::finish(bool matched) {
  Words own;
  for (int peer = 0; peer < size(); ++peer) {
    const auto lock = lock_mpi();
    own.insert(own.end(), {channel_.issued(Channel::sends, peer), channel_.issued(Channel::receives, peer)});
  }
  const Words theirs = all_to_all("finish", own);
  for (int peer = 0; matched && peer < size(); ++peer) {
    const auto lock = lock_mpi();
    const std::size_t at = 2 * static_cast<std::size_t>(peer);
    channel_.require_matched(peer, theirs[at], theirs[at + 1]);
  }
  context_->finish();
  all_gather("the end of finish", Words(1), {});
}

}  // namespace wavecl::detail
