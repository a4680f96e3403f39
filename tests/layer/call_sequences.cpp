// A program of random OpenCL calls, on several threads that share three queues. It checks all that it reads against a
// model on the host, and prints every status and every answer to a query.
//
// Arguments: a seed, the steps of each thread, and optionally a fault of a careless layer to play: `early-reuse` or
// `early-capture`.

#include <list>
#include <sstream>

#include "layer/plain.hpp"

namespace {

using plain::require;
using Words = std::vector<cl_uint>;
using Triple = cl::array<std::size_t, 3>;

constexpr cl_uint poison = 0xDBDBDBDB;
constexpr std::size_t word_bytes = sizeof(cl_uint);
/// From this size on, a driver's new buffers hold zeros, and transfers are staged.
constexpr std::size_t large_words = 1 << 19;
std::string planted;

struct World : plain::Stage {
  std::array<cl::CommandQueue, 3> queues{queue, cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE),
                                         cl::CommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  cl::Program program = build(R"(
    kernel void mix_in(global uint* out, global const uint* in, uint k, uint count) {
      for (uint i = get_global_id(0) * 1024; i < min(count, (uint)get_global_id(0) * 1024 + 1024); ++i)
        out[i] = out[i] * 31 + in[i] + k;
    }
    kernel void dawdle(global uint* x, uint rounds) { for (uint i = 0; i < rounds; ++i) x[0] = x[0] * x[0] + i; })");
  std::atomic<int> awaited_callbacks{0};
  std::size_t threads = 1;
};

/// A buffer, with what it will hold once its last command has ended.
// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws from a move only if a release fails.
struct Held {
  cl::Buffer buffer;
  Words words;
  cl_mem_flags flags = 0;
  bool is_part = false;
  cl::Event last{};
  std::size_t last_queue = 0;

  std::size_t bytes() const { return words.size() * word_bytes; }
  bool is_barred() const { return (flags & CL_MEM_HOST_NO_ACCESS) != 0; }
};

/// Host memory that a command may still be using.
struct Lent {
  Words words;
  Words expected{};
  cl::Event event{};
  bool is_timed = false;
};

class Player {
 public:
  Player(World& world, unsigned seed, bool uses_user_events)
      : world_(world), engine_(seed), uses_user_events_(uses_user_events) {}

  std::string play(int steps) {
    constexpr std::array moves{&Player::replace, &Player::replace,  &Player::replace,    &Player::mix,
                               &Player::write,   &Player::read,     &Player::relay,      &Player::rectangles,
                               &Player::copy,    &Player::map,      &Player::use_a_part, &Player::hold_back,
                               &Player::err,     &Player::pictures, &Player::pause,      &Player::move_on};
    for (Held& each : held_) each = create();
    for (int step = 0; step < steps; ++step) {
      queue_ = below(8) == 0 ? 2 : below(2);
      waits_.clear();
      const std::size_t move = below(moves.size());
      log_ << "\n" << move << ":";
      (this->*moves[move])(held_[below(held_.size())]);
      while (lent_.size() > 4) settle_oldest();
    }
    for (Held& each : held_) read(each);
    while (!lent_.empty()) settle_oldest();
    return log_.str();
  }

 private:
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  cl_bool coin() { return static_cast<cl_bool>(below(2)); }
  cl::CommandQueue& queue() { return world_.queues.at(queue_); }
  Held& other_than(const Held& one) {
    return held_[(static_cast<std::size_t>(&one - held_.data()) + 1 + below(2)) % 3];
  }

  Words noise(std::size_t count) {
    Words words(count);
    auto state = static_cast<cl_uint>(engine_());
    for (cl_uint& word : words) word = state = state * 1664525 + 1013904223;
    return words;
  }

  /// The next command follows a buffer's last, by a wait list only where the queue does not see to that.
  const std::vector<cl::Event>* after(const Held& held) {
    if (held.last() && (held.last_queue != queue_ || queue_ == 2 || coin() != 0)) waits_.push_back(held.last);
    return &waits_;
  }
  void ran(const cl::Event& event, std::initializer_list<Held*> used) {
    queue().flush();
    waits_.clear();
    for (Held* held : used) std::tie(held->last, held->last_queue) = std::tie(event, queue_);
    log_ << ' ' << event.getInfo<CL_EVENT_COMMAND_TYPE>();
    require(event.getInfo<CL_EVENT_COMMAND_QUEUE>()() == queue()(), "an event is of another queue");
  }
  void ran(Lent& lent, std::initializer_list<Held*> used, cl_bool blocked) {
    lent.is_timed = queue_ == 1;
    ran(lent.event, used);
    if (blocked != 0 && !lent.expected.empty()) require(lent.words == lent.expected, "a blocking read is not whole");
  }

  void settle_oldest() {
    const Lent& lent = lent_.front();
    lent.event.wait();
    require(lent.expected.empty() || lent.words == lent.expected, "a read has other values than the model");
    std::array<cl_ulong, 4> times{};
    for (cl_uint i = 0; i < times.size(); ++i)
      log_ << ' ' << clGetEventProfilingInfo(lent.event(), CL_PROFILING_COMMAND_QUEUED + i, 8, &times.at(i), nullptr);
    // No link moves 2 MiB in 10 us.
    const cl_ulong least = lent.words.size() >= 2 * large_words ? 10'000 : 0;
    require(!lent.is_timed || (times[0] != 0 && times[0] <= times[3] && times[2] + least <= times[3]),
            "times are untrue");
    lent_.pop_front();
  }

  /// Keeps the queue busy, so that what follows is still pending when the host goes on.
  void dawdle() {
    cl::Event event;
    const cl_uint rounds = world_.is_cpu() ? 3'000'000 : 500'000;
    if (idler_()) waits_.push_back(idler_);
    queue().enqueueNDRangeKernel(plain::kernel_with(world_.program, "dawdle", spin_, rounds), cl::NullRange, 1, 1,
                                 &waits_, &event);
    waits_ = {idler_ = event};
  }

  Held create() {
    constexpr std::array<std::size_t, 4> sizes{1000, 300'001, large_words + 3, 2 * large_words + 50'000};
    constexpr std::array<cl_mem_flags, 4> kinds{0, 0, CL_MEM_READ_WRITE, CL_MEM_HOST_NO_ACCESS};
    const std::size_t count = sizes.at(std::min<std::size_t>(below(6), 3));
    const cl_mem_flags kind = kinds.at(below(4));
    return create(count, kind | (below(3) == 0 ? CL_MEM_COPY_HOST_PTR : 0));
  }

  Held create(std::size_t count, cl_mem_flags flags) {
    const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
    Held held{{}, copies ? noise(count) : Words(count), flags};
    Words source = held.words;
    if (const auto spare = spares_.find(count); spare != spares_.end() && held.flags == 0) {
      held.buffer = std::move(spares_.extract(spare).mapped());
    } else {
      held.buffer = cl::Buffer(world_.context, held.flags, held.bytes(), copies ? source.data() : nullptr);
    }
    std::ranges::fill(source, poison);
    describe(held.buffer);
    log_ << ' ' << held.buffer.getInfo<CL_MEM_REFERENCE_COUNT>();
    if (!copies && (count < large_words || planted == "early-reuse" || coin() != 0)) fill(held.buffer, held, 0, count);
    return held;
  }

  void describe(const cl::Memory& memory) {
    log_ << ' ' << memory.getInfo<CL_MEM_FLAGS>() << ' ' << memory.getInfo<CL_MEM_SIZE>() << ' '
         << memory.getInfo<CL_MEM_OFFSET>();
    // For an image, NVIDIA's driver gives the address that it has copied from.
    if (memory.getInfo<CL_MEM_TYPE>() == CL_MEM_OBJECT_BUFFER) log_ << ' ' << memory.getInfo<CL_MEM_HOST_PTR>();
  }

  /// `buffer` begins at the word `first` of what is held.
  void fill(const cl::Buffer& buffer, Held& held, std::size_t first, std::size_t count) {
    const auto value = static_cast<cl_uint>(engine_());
    cl::Event event;
    queue().enqueueFillBuffer(buffer, value, 0, count * word_bytes, after(held), &event);
    std::fill_n(&held.words[first], count, value);
    ran(event, {&held});
  }

  void release(Held& held) {
    if (below(8) == 0) {
      ++world_.awaited_callbacks;
      held.buffer.setDestructorCallback([](cl_mem, void* count) { --*static_cast<std::atomic<int>*>(count); },
                                        &world_.awaited_callbacks);
    } else if (planted == "early-reuse" && held.flags == 0 && !held.is_part) {
      spares_[held.words.size()] = held.buffer;
    }
    held = {};
  }

  void replace(Held& held) {
    release(held);
    held = create();
  }

  /// Releases a buffer that is yet to be read, and makes one like it for another queue.
  void move_on(Held& held) {
    dawdle();
    Held& reader = copy_to_other(held);
    queue_ = queue_ == 0 ? 1 : 0;
    const auto [count, flags] = std::pair(held.words.size(), held.flags);
    release(held);
    held = create(count, flags);
    launch(held, held);
    read(reader);
  }

  void mix(Held& out) { launch(out, other_than(out)); }
  void launch(Held& out, Held& in) {
    const auto count = static_cast<cl_uint>(std::min(in.words.size(), out.words.size()));
    const auto k = static_cast<cl_uint>(engine_());
    if (coin() != 0) dawdle();
    after(in);
    cl::Event event;
    queue().enqueueNDRangeKernel(plain::kernel_with(world_.program, "mix_in", out.buffer, in.buffer, k, count),
                                 cl::NullRange, 1088, 64, after(out), &event);
    for (std::size_t i = 0; i < count; ++i) out.words[i] = out.words[i] * 31 + in.words[i] + k;
    ran(event, {&in, &out});
  }

  void copy(Held& from) { copy_to_other(from); }
  Held& copy_to_other(Held& from) {
    Held& to = other_than(from);
    const std::size_t count = std::min(from.words.size(), to.words.size());
    after(from);
    cl::Event event;
    queue().enqueueCopyBuffer(from.buffer, to.buffer, 0, 0, count * word_bytes, after(to), &event);
    std::copy_n(from.words.begin(), count, to.words.begin());
    ran(event, {&from, &to});
    return to;
  }

  /// `values` are what `lent` will hold when the write's turn comes.
  void write_from(Lent& lent, const Words& values, Held& held, std::size_t first, cl_bool blocks) {
    const cl_uint* host = planted == "early-capture" ? captured_.emplace_back(lent.words).data() : lent.words.data();
    queue().enqueueWriteBuffer(held.buffer, blocks, first * word_bytes, values.size() * word_bytes, host, after(held),
                               &lent.event);
    std::ranges::copy(values, &held.words[first]);
    ran(lent, {&held}, blocks);
  }

  void write(Held& held) {
    if (held.is_barred()) return mix(held);
    const std::size_t first = coin() * below(3);
    Lent& lent = lent_.emplace_back(Lent{noise(held.words.size() - first)});
    const cl_bool blocks = coin();
    write_from(lent, lent.words, held, first, blocks);
    if (blocks != 0) std::ranges::fill(lent.words, poison);
  }

  Lent& read_to_host(Held& held, std::size_t first, std::size_t count, cl_bool blocks) {
    Lent& lent = lent_.emplace_back(Lent{Words(count, poison), Words(&held.words[first], &held.words[first] + count)});
    queue().enqueueReadBuffer(held.buffer, blocks, first * word_bytes, count * word_bytes, lent.words.data(),
                              after(held), &lent.event);
    ran(lent, {&held}, blocks);
    return lent;
  }

  void read(Held& held) {
    if (held.is_barred()) return copy(held);
    const std::size_t first = coin() * below(3);
    read_to_host(held, first, held.words.size() - first, coin());
  }

  /// A write takes what a read has yet to give.
  void relay(Held& from) {
    Held& to = other_than(from);
    const std::size_t count = std::min(from.words.size(), to.words.size());
    // NVIDIA's driver takes the data of a small write at once.
    if (from.is_barred() || to.is_barred() || count < large_words / 2) return pause(from);
    dawdle();
    Lent& lent = read_to_host(from, 0, count, CL_FALSE);
    const std::size_t reading = std::exchange(queue_, below(2));
    if (reading != queue_) waits_.push_back(lent.event);
    write_from(lent, lent.expected, to, 0, coin());
    read_to_host(to, 0, count, CL_FALSE);
  }

  /// A write waits for a user event, and its data comes only then. Meanwhile another queue uses a new buffer.
  void hold_back(Held& held) {
    if (!uses_user_events_ || held.is_barred() || held.words.size() < large_words) return relay(held);
    Held fresh = create();
    cl::UserEvent gate(world_.context);
    const Words values = noise(held.words.size());
    Lent& lent = lent_.emplace_back(Lent{Words(values.size(), poison)});
    waits_.push_back(gate);
    write_from(lent, values, held, 0, CL_FALSE);
    fill(fresh.buffer, fresh, 0, 1);
    std::ranges::copy(values, lent.words.begin());
    gate.setStatus(CL_COMPLETE);
    other_than(held) = std::move(fresh);
  }

  void rectangles(Held& held) {
    if (held.is_barred() || held.words.size() < large_words) return read(held);
    // Rows that are short, or each longer than a piece, in one slice or in several.
    const std::size_t rows = below(3) == 0 ? 2 : 20 + below(300);
    const std::size_t slices = rows == 2 ? 1 : 1 + below(5);
    const std::size_t pitch = held.words.size() / (rows + 1) / slices;
    const std::size_t width = pitch - 1 - below(3);
    const std::size_t host_pitch = width + below(2) * 7;
    const cl_bool blocks = coin();
    const bool reads = coin() != 0;
    Lent& lent = lent_.emplace_back(Lent{noise(host_pitch * (rows * slices + 1))});
    if (reads) lent.expected = lent.words;
    for (std::size_t row = 0; row < rows * slices; ++row) {
      cl_uint* inside = &held.words[(row + row / rows + 1) * pitch + 1];
      const std::size_t outside = (row + 1) * host_pitch;
      std::copy_n(reads ? inside : &lent.words[outside], width, reads ? &lent.expected[outside] : inside);
    }
    const auto call = [&](auto function) {
      return function(held.buffer, blocks, Triple{word_bytes, 1, 0}, Triple{0, 1, 0},
                      Triple{width * word_bytes, rows, slices}, pitch * word_bytes, pitch * (rows + 1) * word_bytes,
                      host_pitch * word_bytes, std::size_t{0}, lent.words.data(), after(held), &lent.event);
    };
    call([&](const auto&... all) {
      return reads ? queue().enqueueReadBufferRect(all...) : queue().enqueueWriteBufferRect(all...);
    });
    ran(lent, {&held}, blocks);
  }

  void pictures(Held&) {
    if (world_.device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == 0) return;
    const Triple size{700 + below(100), 400, 2 + below(2)};
    Words pixels = noise(size[0] * size[1] * size[2]);
    const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT8);
    const bool is_flat = coin() != 0;
    const Triple whole = is_flat ? Triple{size[0], size[1] * size[2], 1} : size;
    cl::Image2D flat;
    cl::Image3D deep;
    if (is_flat) {
      flat = {world_.context, CL_MEM_COPY_HOST_PTR, format, whole[0], whole[1], 0, pixels.data()};
    } else {
      deep = {world_.context, CL_MEM_COPY_HOST_PTR, format, size[0], size[1], size[2], 0, 0, pixels.data()};
    }
    const cl::Image& image = is_flat ? static_cast<cl::Image&>(flat) : deep;
    describe(image);
    const std::size_t width = size[0] - 5;
    Lent& patch = lent_.emplace_back(Lent{noise(pixels.size())});
    queue().enqueueWriteImage(image, coin(), {3, 0, 0}, {width, whole[1], whole[2]}, size[0] * word_bytes, 0,
                              patch.words.data(), nullptr, &patch.event);
    ran(patch, {}, CL_FALSE);
    for (std::size_t at = 0; at < pixels.size(); at += size[0]) std::copy_n(&patch.words[at], width, &pixels[at + 3]);
    const std::vector waits{patch.event};
    Lent& back = lent_.emplace_back(Lent{Words(pixels.size(), poison), pixels});
    const cl_bool blocks = coin();
    queue().enqueueReadImage(image, blocks, {0, 0, 0}, whole, 0, 0, back.words.data(), &waits, &back.event);
    ran(back, {}, blocks);
  }

  void map(Held& held) {
    if (held.is_barred()) return mix(held);
    auto* const words = static_cast<cl_uint*>(
        queue().enqueueMapBuffer(held.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, held.bytes(), after(held)));
    require(std::equal(held.words.begin(), held.words.end(), words), "a map has other values than the model");
    words[7] = held.words[7] = static_cast<cl_uint>(engine_());
    cl::Event event;
    queue().enqueueUnmapMemObject(held.buffer, words, nullptr, &event);
    ran(event, {&held});
  }

  /// Sometimes the part outlives the whole.
  void use_a_part(Held& held) {
    constexpr std::size_t first = 1024;
    if (held.is_part || held.words.size() < 2 * first) return write(held);
    const cl::Buffer part = plain::part_of(held.buffer, first, held.words.size() - first);
    describe(part);
    fill(part, held, first, 100);
    if (coin() != 0) return;
    held.words.erase(held.words.begin(), held.words.begin() + first);
    held.buffer = part;
    held.is_part = true;
  }

  /// A call that fails changes nothing.
  void err(Held& held) {
    Words words = noise(held.words.size());
    const auto offset = held.is_barred() ? 0 : word_bytes;
    cl_event event = nullptr;
    log_ << ' '
         << clEnqueueWriteBuffer(queue()(), held.buffer(), CL_TRUE, offset, held.bytes(), words.data(), 0, nullptr,
                                 &event)
         << ' '
         << clEnqueueReadBuffer(queue()(), held.buffer(), CL_TRUE, offset, held.bytes(), words.data(), 0, nullptr,
                                &event)
         << ' '
         << clEnqueueWriteBuffer(queue()(), held.buffer(), CL_TRUE, 0, held.bytes(), words.data(), 1, nullptr, &event)
         << ' ' << clEnqueueReadBuffer(queue()(), held.buffer(), CL_TRUE, 0, held.bytes(), nullptr, 0, nullptr, &event)
         << ' ' << event;
    for (const cl_mem_flags flags : {CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE}) {
      cl_int status = CL_SUCCESS;
      log_ << ' ' << clCreateBuffer(world_.context(), flags, held.bytes(), words.data(), &status) << ' ' << status;
    }
  }

  void time_by_markers(Held& held) {
    std::array<cl::Event, 2> markers;
    write(held);
    queue().enqueueMarkerWithWaitList(nullptr, &markers[0]);
    read(held);
    queue().enqueueMarkerWithWaitList(coin() != 0 ? after(held) : nullptr, &markers[1]);
    markers[1].wait();
    const auto end = [](const cl::Event& event) { return event.getProfilingInfo<CL_PROFILING_COMMAND_END>(); };
    require(end(markers[0]) != 0 && end(markers[0]) < end(markers[1]), "markers have untrue times");
  }

  /// Waits in one of several ways. A callback sees a read whole.
  void pause(Held& held) {
    if (held.is_barred() || coin() != 0) {
      queue().finish();
      return;
    }
    // NVIDIA's driver has no times for a marker behind another thread's user event.
    if (queue_ == 1 && world_.threads == 1) return time_by_markers(held);
    struct Witness {
      const Lent& lent;
      std::atomic<int> verdict{0};
    } witness{read_to_host(held, 0, held.words.size(), CL_FALSE)};
    held.last.setCallback(
        CL_COMPLETE,
        [](cl_event, cl_int, void* data) {
          auto& own = *static_cast<Witness*>(data);
          own.verdict = own.lent.words == own.lent.expected ? 1 : 2;
        },
        &witness);
    while (witness.verdict == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    require(witness.verdict == 1, "a callback has come before its read was whole");
  }

  World& world_;
  std::mt19937 engine_;
  bool uses_user_events_;
  std::ostringstream log_;
  std::size_t queue_ = 0;
  std::vector<cl::Event> waits_;
  cl::Buffer spin_ = world_.buffer({3});
  cl::Event idler_;
  std::array<Held, 3> held_;
  std::list<Lent> lent_;
  // For the planted faults.
  std::map<std::size_t, cl::Buffer> spares_;
  std::list<Words> captured_;
};

[[noreturn]] void fail(const char* why) {
  std::cerr << why << '\n';
  _exit(1);
}

}  // namespace

int main(int argc, char** argv) try {
  require(argc > 2, "pass a seed and the steps");
  const auto seed = static_cast<unsigned>(std::stoul(argv[1]));
  const int steps = std::stoi(argv[2]);
  if (argc > 3) planted = argv[3];
  World world;
  world.threads = 1 + seed % 3;
  std::vector<std::string> logs(world.threads);
  {
    std::vector<std::jthread> threads;
    threads.reserve(logs.size());
    for (unsigned i = 0; i < logs.size(); ++i) {
      threads.emplace_back([&, i] {
        Player player(world, seed * 8 + i, i == 0);
        try {
          logs[i] = player.play(steps);
        } catch (const std::exception& error) {
          fail(error.what());
        }
      });
    }
  }
  for (const cl::CommandQueue& queue : world.queues) queue.finish();
  for (int i = 0; i < 1000 && world.awaited_callbacks != 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  require(world.awaited_callbacks == 0, "a destructor's callback has not come");
  for (const std::string& log : logs) std::cout << log << '\n';
  return 0;
} catch (const std::exception& error) {
  fail(error.what());
}
