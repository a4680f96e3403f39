// Finds the sources of each build. A program may build them at once, compile and link them in steps, or load a binary
// that it has kept from an earlier run. For that, the cache notes which sources each binary came from.

#include "layer/core/cache_folder.hpp"
#include "layer/core/objects.hpp"
#include "tooling/driver.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

using SharedSources = std::shared_ptr<const Sources>;

std::string origin_key(const unsigned char* binary, std::size_t bytes) {
  return tooling::digest("origin of " + tooling::digest({reinterpret_cast<const char*>(binary), bytes}));
}

/// `ask` is `clGetProgramInfo` as the features below answer it.
void store_origins(cl_program program, std::span<unsigned char* const> binaries,
                   decltype(hooked.clGetProgramInfo) ask) {
  const auto build = build_of(program);
  if (!build || !build->sources) return;
  const auto sizes = tooling::query_list<std::size_t>(ask, program, CL_PROGRAM_BINARY_SIZES);
  for (std::size_t i = 0; i < std::min(sizes.size(), binaries.size()); ++i) {
    if (!binaries[i] || sizes[i] == 0) continue;
    binary_cache().store(origin_key(binaries[i], sizes[i]),
                         {R"({"source":"<program>, the source of a binary","device":""})", to_bytes(*build->sources)});
  }
}

/// Null unless all the binaries came from the same known sources.
SharedSources load_origin(std::span<const unsigned char* const> binaries, const std::size_t* sizes) {
  std::optional<tooling::CacheEntry> first;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    auto entry = binary_cache().load(origin_key(binaries[i], sizes[i]));
    if (!entry || (first && first->binary != entry->binary)) return nullptr;
    first = std::move(entry);
  }
  return std::make_shared<const Sources>(from_bytes(first.value().binary).get<Sources>());
}

std::shared_ptr<SeenProgram> see_program(cl_program program, cl_context context) {
  auto seen = std::make_shared<SeenProgram>();
  seen->context = seen_context(context);
  known<SeenProgram>().add(program, seen);
  return seen;
}

std::shared_ptr<SeenBuild> exchange_build(SeenProgram& program, std::shared_ptr<SeenBuild> build) {
  const std::lock_guard lock(program.mutex);
  program.build.swap(build);
  return build;
}

/// Null if that fails.
template <class Find>
std::shared_ptr<SeenBuild> make_build(cl_program handle, const SeenProgram& program,
                                      std::span<const cl_device_id> devices, const Find& find) {
  std::shared_ptr<SeenBuild> build;
  attempt([&] {
    build = std::make_shared<SeenBuild>();
    build->context = program.context;
    build->devices = devices.data() ? std::vector(devices.begin(), devices.end())
                                    : tooling::query_list<cl_device_id>(clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
    build->sources = find();
  });
  return build;
}

/// Runs `step`, which builds or compiles.
template <class Headers, class Step>
cl_int build_with(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                  const Headers& headers, const Step& step) {
  SeenProgram* program = known<SeenProgram>().find(handle);
  if (!program) return step();
  // Before the driver's call, whose callback may already make kernels.
  const auto earlier =
      exchange_build(*program, make_build(handle, *program, {devices, devices ? count : 0}, [&]() -> SharedSources {
        if (program->text.empty()) return program->origin;
        return std::make_shared<const Sources>(gather_sources(program->text, options ? options : "", headers()));
      }));
  const cl_int status = step();
  if (status != CL_SUCCESS) exchange_build(*program, status == CL_INVALID_OPERATION ? earlier : nullptr);
  return status;
}

SharedSources linked(std::span<const cl_program> inputs, const char* options) {
  std::vector<Sources> units;
  for (cl_program input : inputs) {
    const auto build = build_of(input);
    if (!build || !build->sources) return nullptr;
    units.push_back(*build->sources);
  }
  return std::make_shared<const Sources>(link_sources(units, options ? options : ""));
}

void follow_programs() {
  after_creation<WAVECL_CALL(clCreateProgramWithSource)>([](cl_program program, cl_context context, cl_uint count,
                                                            const char** texts, const std::size_t* lengths, cl_int*) {
    std::string text;
    for (cl_uint i = 0; i < count; ++i)
      text.append(texts[i], lengths && lengths[i] != 0 ? lengths[i] : std::strlen(texts[i]));
    // Many programs count the terminating zero in.
    text.erase(text.find_last_not_of('\0') + 1);
    see_program(program, context)->text = std::move(text);
  });
  after_creation<WAVECL_CALL(clCreateProgramWithBinary)>([](cl_program program, cl_context context, cl_uint count, auto,
                                                            const std::size_t* sizes, const unsigned char** binaries,
                                                            auto...) {
    const auto seen = see_program(program, context);
    seen->origin = load_origin({binaries, count}, sizes);
    // A compiled part may be linked as it is.
    exchange_build(*seen, make_build(program, *seen, {}, [&] { return seen->origin; }));
  });
  after_creation<WAVECL_CALL(clCreateProgramWithIL)>(
      [](cl_program program, cl_context context, auto...) { see_program(program, context); });
  Registry<SeenProgram>::follow<WAVECL_CALL(clRetainProgram), WAVECL_CALL(clReleaseProgram)>();
}

}  // namespace

void hook_builds() {
  follow_programs();
  hook<WAVECL_CALL(clBuildProgram)>(
      [](auto next, cl_program program, cl_uint count, const cl_device_id* devices, const char* options, auto... rest) {
        return build_with(
            program, count, devices, options, [] { return Sources::Files{}; },
            [&] { return next(program, count, devices, options, rest...); });
      });
  hook<WAVECL_CALL(clCompileProgram)>([](auto next, cl_program program, cl_uint count, const cl_device_id* devices,
                                         const char* options, cl_uint header_count, const cl_program* headers,
                                         const char** names, auto... rest) {
    const auto texts = [&] {
      Sources::Files files;
      for (cl_uint i = 0; headers && names && i < header_count; ++i) {
        if (const SeenProgram* header = known<SeenProgram>().find(headers[i]); header && names[i])
          files.try_emplace(std::filesystem::path(names[i]).lexically_normal(), header->text);
      }
      return files;
    };
    return build_with(program, count, devices, options, texts,
                      [&] { return next(program, count, devices, options, header_count, headers, names, rest...); });
  });
  after_creation<WAVECL_CALL(clLinkProgram)>([](cl_program program, cl_context context, cl_uint, const cl_device_id*,
                                                const char* options, cl_uint count, const cl_program* inputs, auto...) {
    const auto seen = see_program(program, context);
    exchange_build(*seen, make_build(program, *seen, {}, [&] { return linked({inputs, count}, options); }));
  });
  hook<WAVECL_CALL(clGetProgramInfo)>(
      [](auto next, cl_program program, cl_program_info what, std::size_t room, void* value, std::size_t* size) {
        const cl_int status = next(program, what, room, value, size);
        if (what == CL_PROGRAM_BINARIES && status == CL_SUCCESS && value)
          attempt([&] { store_origins(program, {static_cast<unsigned char**>(value), room / sizeof(void*)}, next); });
        return status;
      });
}

std::shared_ptr<SeenBuild> build_of(cl_program program) {
  const auto seen = known<SeenProgram>().share(program);
  if (!seen) return nullptr;
  const std::lock_guard lock(seen->mutex);
  return seen->build;
}

}  // namespace wavecl::layer
