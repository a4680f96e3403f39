// Finds each vertex's distance from the first. A level costs what its frontier does, and the host never learns how
// long that is: it looks only after every eight levels, to see whether the search is over.

#include <iostream>
#include <random>

#include <wavecl/wavecl.hpp>

using Vertices = std::vector<std::uint32_t>;
constexpr std::uint32_t unseen = UINT32_MAX;

// `found` is the low half of the next frontier's count.
constexpr const char* source = R"(
  kernel void expand(global const uint* frontier, global const uint* starts, global const uint* targets,
                     global uint* distances, uint level, global uint* next, global uint* found) {
    const uint vertex = frontier[get_global_id(0)];
    for (uint edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
      const uint target = targets[edge];
      if (atomic_cmpxchg(distances + target, UINT_MAX, level) == UINT_MAX) next[atomic_inc(found)] = target;
    }
  })";

/// The edges of vertex v lead to `targets`, from `starts[v]` up to `starts[v + 1]`.
struct Graph {
  Vertices starts{0};
  Vertices targets;
};

/// Most edges are short, so there are many levels.
Graph random_graph(std::uint32_t n) {
  std::mt19937 random(1);
  Graph graph;
  for (std::uint32_t vertex = 0; vertex < n; ++vertex) {
    for (std::uint32_t k = 1 + random() % 5; k > 0; --k) graph.targets.push_back((vertex + random() % 4000) % n);
    graph.starts.push_back(graph.targets.size());
  }
  return graph;
}

Vertices search_on_host(const Graph& graph) {
  Vertices distances(graph.starts.size() - 1, unseen);
  Vertices queue{0};
  distances[0] = 0;
  for (std::size_t k = 0; k < queue.size(); ++k) {
    for (std::uint32_t edge = graph.starts[queue[k]]; edge < graph.starts[queue[k] + 1]; ++edge) {
      const std::uint32_t target = graph.targets[edge];
      if (distances[target] != unseen) continue;
      distances[target] = distances[queue[k]] + 1;
      queue.push_back(target);
    }
  }
  return distances;
}

int main() try {
  constexpr std::uint32_t n = 200'000;
  const Graph graph = random_graph(n);
  const wavecl::Context ctx;
  const wavecl::Kernel expand = ctx.compile(source).kernel("expand");
  const auto starts = ctx.buffer(graph.starts);
  const auto targets = ctx.buffer(graph.targets);
  const auto distances = ctx.buffer<std::uint32_t>(n);
  wavecl::store(ctx, wavecl::lazy<std::uint32_t>(n, "i == 0 ? 0 : UINT_MAX"), distances);

  auto frontier = ctx.buffer<std::uint32_t>(n).first(ctx.buffer(std::vector<std::uint64_t>{1}));
  auto next = ctx.buffer<std::uint32_t>(n).first(ctx.buffer<std::uint64_t>(1));
  std::uint32_t level = 0;
  do {
    ctx.fill(next.count(), 0);
    ctx.launch(expand, wavecl::Range::counted(frontier.count(), n), frontier, starts, targets, distances, ++level, next,
               next.count().as<std::uint32_t>());
    std::swap(frontier, next);
  } while (level % 8 != 0 || frontier.count().read()[0] != 0);

  const bool right = distances.read() == search_on_host(graph);
  std::cout << "The farthest vertex is " << wavecl::reduce(ctx, wavecl::lazy<int>(distances, "(int)x"), wavecl::maximum)
            << " edges away, and the host " << (right ? "agrees" : "disagrees") << ".\n";
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
