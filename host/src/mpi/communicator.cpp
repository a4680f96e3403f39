#include <algorithm>

#include "device/discovery.hpp"
#include "mpi/network.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace wavecl::mpi {
namespace {

Context open_for_rank(MPI_Comm ranks, ContextOptions options) {
  MPI_Comm node = MPI_COMM_NULL;
  int node_rank = 0;
  int rank = 0;
  detail::check_mpi(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  MPI_Comm_rank(node, &node_rank);
  MPI_Comm_free(&node);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  const std::string selector = options.device.empty() ? detail::device_setting.get() : options.device;
  const auto found = detail::discover_devices(options.emulate.value_or(detail::emulate_setting.get()));
  std::vector<std::size_t> choices = detail::match_selector(found, selector);
  // A selector that names a kind of device stands for all of that kind; one that names devices stands for those.
  if (choices.size() == 1 && !detail::contains(selector, ":")) {
    const Profile& best = found[choices[0]].profile;
    choices.clear();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].profile.platform == best.platform && found[i].profile.name == best.name) choices.push_back(i);
    }
  }
  options.device = found[choices[static_cast<std::size_t>(node_rank) % choices.size()]].index;
  if (std::filesystem::path trace = options.trace.value_or(detail::trace_setting.get()); !trace.empty()) {
    options.trace = trace.replace_extension("rank" + std::to_string(rank) + trace.extension().string());
  }
  return Context(options);
}

}  // namespace

Environment::Environment() {
  int started = 0;
  int granted = 0;
  MPI_Initialized(&started);
  owner_ = !started;
  if (owner_) detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &granted));
}

Environment::~Environment() {
  if (owner_) MPI_Finalize();
}

Communicator::Communicator(MPI_Comm ranks, const ContextOptions& options)
    : network_(std::make_unique<detail::Network>(ranks, [&](MPI_Comm own) { return open_for_rank(own, options); })) {}

Communicator::Communicator(MPI_Comm ranks, const Context& context)
    : network_(std::make_unique<detail::Network>(ranks, [&](MPI_Comm) { return context; })) {}

Communicator::~Communicator() = default;

const Context& Communicator::context() const { return network_->context(); }
int Communicator::rank() const { return network_->rank(); }
int Communicator::size() const { return network_->size(); }

Block Communicator::block(std::size_t total, int of_rank) const {
  network_->require_rank(of_rank);
  const auto own = static_cast<std::size_t>(of_rank);
  const auto ranks = static_cast<std::size_t>(size());
  return {total / ranks * own + std::min(own, total % ranks), total / ranks + (own < total % ranks ? 1 : 0)};
}

Event Communicator::send(const AnyBuffer& buffer, int to, const After& order) const {
  return network_->shared_failure([&] { return network_->send(buffer, to, order); });
}

Event Communicator::receive(const AnyBuffer& buffer, int from, const After& order) const {
  return network_->shared_failure([&] { return network_->receive(buffer, from, order); });
}

Event Communicator::reduce_over_ranks(const AnyBuffer& buffer, Operation operation, const After& order) const {
  return network_->shared_failure([&] { return network_->all_reduce(buffer, operation, order); });
}

void Communicator::finish() const {
  network_->shared_failure([&] {
    context().finish();
    network_->all_gather(std::array<std::uint64_t, 1>{});
  });
}

void Communicator::run(const std::function<void()>& body) const {
  network_->shared_failure(body);
  finish();
}

}  // namespace wavecl::mpi
