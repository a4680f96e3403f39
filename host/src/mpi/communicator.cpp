#include <algorithm>

#include "mpi/network.hpp"

namespace wavecl::mpi {
namespace {

Context open_for_rank(MPI_Comm ranks, const ContextOptions& options) {
  MPI_Comm node = MPI_COMM_NULL;
  int node_rank = 0;
  int rank = 0;
  detail::check_mpi(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  MPI_Comm_rank(node, &node_rank);
  MPI_Comm_free(&node);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return Context(detail::RankHost::options_for(options, rank, node_rank));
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
  network_->shared_failure([&] { network_->finish(false); });
}

void Communicator::run(const std::function<void()>& body) const {
  network_->shared_failure([&] {
    body();
    network_->finish(true);
  });
}

}  // namespace wavecl::mpi

namespace wavecl::detail {

void distributed_reduce(const mpi::Communicator& ranks, const Source& in, const Source& result,
                        const Options& options) {
  Network& network = Network::of(ranks);
  network.shared_failure([&] { reduce_over(network, in, result, options); });
}

Event distributed_scan(const mpi::Communicator& ranks, const Source& in, const Source& out, bool exclusive,
                       const Options& options) {
  Network& network = Network::of(ranks);
  return network.shared_failure([&] { return scan_over(network, in, out, exclusive, options); });
}

AnyBuffer distributed_sort(const mpi::Communicator& ranks, const Source& keys, const Options& options) {
  Network& network = Network::of(ranks);
  return network.shared_failure([&] { return sort_over(network, keys, options); });
}

Event distributed_stencil(const mpi::Communicator& ranks, const Source& in, const Source& out, Shape shape,
                          const Weights& weights, Boundary boundary, const Options& options) {
  Network& network = Network::of(ranks);
  return network.shared_failure([&] { return stencil_over(network, in, out, shape, weights, boundary, options); });
}

}  // namespace wavecl::detail
