#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "algorithms/core/steps.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

constexpr const char* graph_source = R"(
kernel void blend(global const uint* in, global uint* out, uint salt, int rounds) {
  uint x = in[get_global_id(0)] + salt;
  for (int r = 0; r < rounds; ++r) x = x * 5 + 1;
  out[get_global_id(0)] = out[get_global_id(0)] * 3 + x;
}
kernel void sneak(global const uint* data) { ((global uint*)data)[get_global_id(0)] += 1; })";

using Words = std::vector<std::uint32_t>;

std::size_t count_nodes(const Graph& graph, CommandKind kind) {
  return static_cast<std::size_t>(std::ranges::count(graph.nodes, kind, &Graph::Node::kind));
}

/// Runs random commands on views of a few buffers, and the same one at a time on vectors.
class RandomProgram {
 public:
  explicit RandomProgram(const Context& ctx) : ctx_(ctx), program_(ctx.compile(graph_source)) {
    for (std::size_t b = 0; b < model_.size(); ++b) model_[b] = random_values<std::uint32_t>(slots * unit_, b);
    wrapped_ = model_[2];
    native_ = cl::Buffer(ctx.native(), CL_MEM_COPY_HOST_PTR, 4 * model_[3].size(), model_[3].data());
    buffers_ = {ctx.buffer(model_[0]), ctx.buffer(model_[1]), ctx.wrap(wrapped_), ctx.adopt<std::uint32_t>(native_)};
  }

  void step() {
    const Context ctx = ctx_.on(pick(ctx_.device_count()));
    const std::size_t n = (1 + pick(slots)) * unit_ - pick(2) * 5;
    const auto [from, in] = part(n);
    const auto [to, out] = part(n);
    const bool apart = !from.overlaps(to);
    const auto salt = static_cast<std::uint32_t>(pick(1000));
    switch (pick(10)) {
      case 0: ctx.fill(to, salt), std::ranges::fill(out, salt); break;
      case 1: apart ? void((ctx.copy(to, from), std::ranges::copy(in, out.begin()))) : void(); break;
      case 2: std::ranges::copy(random_values<std::uint32_t>(n, salt), out.begin()), to.write(out); break;
      case 3: RC_ASSERT(std::ranges::equal(from.read(), in)); break;
      case 4: {
        auto& [got, expected] = late_reads_.emplace_back(Words(n), Words(in.begin(), in.end()));
        from.read_async(got);
        break;
      }
      case 5: to.host_access()[n / 2] += salt, out[n / 2] += salt; break;
      case 6: {
        const auto task = [salt](std::span<const std::uint32_t> source, std::span<std::uint32_t> target) {
          if (salt % 4 == 0) std::this_thread::sleep_for(std::chrono::microseconds(salt));
          target.front() += source.back() + salt;
        };
        ctx.host_task(read(from), read_write(to), task), task(in, out);
        break;
      }
      case 7:
        ctx.launch(program_.kernel("sneak"), {n}, to);
        for (auto& x : out) ++x;
        break;
      default: (apart || from.same_start(to)) ? blend(ctx, from, to, in, out, salt) : void();
    }
  }

  void finish() {
    ctx_.finish();
    for (const auto& [got, expected] : late_reads_) RC_ASSERT(compare(got, expected) == "same");
    for (std::size_t b = 0; b < 2; ++b) RC_ASSERT(compare(buffers_[b].read(), model_[b]) == "same");
    buffers_ = {};
    RC_ASSERT(compare(wrapped_, model_[2]) == "same");
    cl::CommandQueue(ctx_.native()).enqueueReadBuffer(native_, CL_TRUE, 0, 4 * wrapped_.size(), wrapped_.data());
    RC_ASSERT(compare(wrapped_, model_[3]) == "same");
  }

  ~RandomProgram() { CHECK_NOTHROW(ctx_.finish()); }

 private:
  static constexpr std::size_t slots = 4;
  static std::size_t pick(std::size_t count) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, count)); }

  std::pair<Buffer<std::uint32_t>, std::span<std::uint32_t>> part(std::size_t n) {
    const std::size_t b = pick(model_.size());
    const std::size_t first = pick((slots * unit_ - n) / unit_ + 1) * unit_;
    return {buffers_[b].view(first, n), std::span(model_[b]).subspan(first, n)};
  }

  void blend(const Context& ctx, const AnyBuffer& from, const AnyBuffer& to, std::span<std::uint32_t> in,
             std::span<std::uint32_t> out, std::uint32_t salt) {
    const int rounds = salt % 3 == 0 ? 100 : 0;
    ctx.launch(program_.kernel("blend"), Range{in.size()}.local(64), from, to, salt, rounds);
    for (std::size_t i = 0; i < in.size(); ++i) {
      std::uint32_t x = in[i] + salt;
      for (int r = 0; r < rounds; ++r) x = x * 5 + 1;
      out[i] = out[i] * 3 + x;
    }
  }

  const Context& ctx_;
  Program program_;
  std::size_t unit_ = *rc::gen::element<std::size_t>(128, 128, 8192);  ///< Large ones take the staged path.
  std::array<Words, 4> model_;
  Words wrapped_;
  cl::Buffer native_;
  std::deque<std::pair<Words, Words>> late_reads_;
  std::array<Buffer<std::uint32_t>, 4> buffers_;
};

void check_random_programs(const Context& ctx) {
  CHECK(rc::check([&] {
    RandomProgram program(ctx);
    for (int i = 0; i < 40; ++i) program.step();
    program.finish();
  }));
}

}  // namespace

TEST_SUITE("devices") {
  TEST_CASE("random programs over all devices give what they would give one command at a time") {
    const Context ctx("all");
    REQUIRE(ctx.device_count() > 1);
    MESSAGE("on ", ctx.profile().name, " and ", ctx.on(1).profile().name);
    check_random_programs(ctx);
  }

  TEST_CASE("a buffer follows the work, and stays valid wherever it is only read") {
    const Context ctx({.device = "all", .record_graph = true});
    const auto values = small_values<int>(100'000, 100);
    const auto data = ctx.buffer(values);
    const auto copies = [&] {
      return std::ranges::count_if(ctx.graph().nodes,
                                   [](const Graph::Node& n) { return n.name == "data" && n.bytes == 400'000; });
    };
    data.set_name("data");
    sort(ctx.on(1), data);
    CHECK(reduce(ctx.on(0), data) == std::accumulate(values.begin(), values.end(), 0));
    const auto moved = copies();
    for (std::size_t d = 0; d < 4; ++d)
      CHECK(reduce(ctx.on(d % 2), data) == std::accumulate(values.begin(), values.end(), 0));
    CHECK((moved > 0 && copies() == moved));

    const std::array pointers{ctx.on(0).malloc_device<int>(3), ctx.on(1).malloc_device<int>(3)};
    std::vector<int> got(3);
    ctx.copy(got.data(), pointers[1], 3,
             after(ctx.copy(pointers[1], pointers[0], 3, after(ctx.fill(pointers[0], 6, 3)))))
        .wait();
    CHECK_SAME(got, {6, 6, 6});
    check_error<ArgumentError>([&] { ctx.on(ctx.device_count()); }, {"Device", "all"});
  }
}

TEST_SUITE("runtime") {
  TEST_CASE("random programs give what they would give one command at a time") {
    check_random_programs(shared_context());
  }

  TEST_CASE("the graph has an edge for each hazard, and none between independent commands") {
    const Context ctx({.record_graph = true});
    const Program program = ctx.compile(graph_source);
    std::vector<Buffer<std::uint32_t>> b(4);
    // Memory that nothing has written would take commands of its own.
    for (auto& buffer : b) buffer = detail::scratch_buffer<std::uint32_t>(ctx, 1024);
    const auto blend = [&](const auto& in, const auto& out) {
      ctx.launch(program.kernel("blend"), {512}, in, out, 0, 0);
    };
    blend(b[0], b[1]);
    blend(b[0], b[2]);                                 // Readers run together.
    blend(b[1], b[3].view(0, 512));                    // Read after write.
    blend(b[1], b[3].view(512, 512));                  // Another part of the same buffer.
    blend(b[2], b[0]);                                 // Write after read.
    ctx.launch(program.kernel("sneak"), {512}, b[1]);  // It casts const away.
    blend(read_write(b[2]), read(b[3]));
    const std::vector<std::vector<std::size_t>> expected{{}, {}, {0}, {0}, {0, 1}, {0, 2, 3}, {1, 2, 3, 4}};
    const Graph graph = ctx.graph();
    REQUIRE(graph.nodes.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) CHECK(graph.nodes[i].after == expected[i]);
    CHECK(graph.nodes[0].lane != graph.nodes[1].lane);
    CHECK(graph.nodes[2].lane == graph.nodes[0].lane);
    CHECK(graph.nodes[3].lane != graph.nodes[2].lane);
  }

  TEST_CASE("data moves only when it must: A then B makes one upload and one download") {
    const Context ctx({.record_graph = true});
    const Kernel sneak = ctx.compile(graph_source).kernel("sneak");
    const auto data = ctx.buffer(Words(100'000, 1));
    const auto overwritten = ctx.buffer(Words(100'000, 1));
    const bool separate = !ctx.profile().shares_host_memory;
    if (separate) CHECK(ctx.allocated_bytes() + count_nodes(ctx.graph(), CommandKind::upload) == 0);
    ctx.launch(sneak, {100'000}, data);
    ctx.launch(sneak, {100'000}, data);
    ctx.launch(sneak, {100'000}, write(overwritten));
    CHECK_SAME(data.read(), Words(100'000, 3));
    // Where the device shares the host's memory, capturing the data is the upload.
    CHECK(count_nodes(ctx.graph(), CommandKind::upload) == (separate ? 1 : 2));
    CHECK(count_nodes(ctx.graph(), CommandKind::download) == 1);
  }

  TEST_CASE("a trace has queues, times and arrows, and both formats escape names") {
    const TempDir dir;
    const std::string name = "a \"b\"\\\n<c>\xFF";
    {
      const Context ctx({.trace = dir.path / "trace.json"});
      const auto data = ctx.buffer<std::uint32_t>(1 << 16);
      data.set_name(name);
      data.write(Words(1 << 16));
      const Event event = ctx.launch(ctx.compile(graph_source).kernel("blend"), {1 << 16}, data, data, 0, 50);
      data.read();
      CHECK(event.duration().count() > 0);
      CHECK(ctx.graph().dot().find(R"(label="a \"b\"\\\n<c>)") != std::string::npos);
      CHECK(ctx.graph().dot().find("n1 -> n2") != std::string::npos);
    }
    std::map<std::string, std::vector<nlohmann::json>> events;
    const auto trace = nlohmann::json::parse(slurp(dir.path / "trace.json"));
    for (const auto& event : trace.at("traceEvents")) events[event.at("ph")].push_back(event);
    REQUIRE(events["X"].size() == 3);
    CHECK(events["X"][0]["name"].get<std::string>().starts_with(name.substr(0, 10)));
    CHECK((events["X"][1]["name"] == "blend" && events["X"][1]["dur"] > 0 &&
           events["X"][2]["ts"] > events["X"][1]["ts"]));
    CHECK((events["s"].size() == 2 && events["f"].size() == 2 && events["M"].size() >= 2));
    check_error<ArgumentError>([] { shared_context().graph(); }, {"record_graph"});
  }
}
