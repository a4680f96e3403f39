#include "command/command.hpp"

#include <future>

#include "formats/npy.hpp"

using namespace testing;

TEST_SUITE("command") {
  TEST_CASE("run takes a .npy file, prints and saves") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    const std::vector<float> x{1, 2, 3, 4, 5, 0.1F};
    dir.write("x.npy", detail::format_npy({type_of<float>(), {2, 3}, {reinterpret_cast<const char*>(x.data()), 24}}));
    const Outcome run = command(dir,
                                "run %/k.cl saxpy --global 6 --print y x=@%/x.npy 1=@%/x.npy a=1 --save y=%/y.npy "
                                "--save y=%/y.bin --explain --trace %/t.json");
    CHECK(run.out == "y: 2 4 6 8 10 0.2\n");
    CHECK((run.status == 0 && contains(run.err, "groups of")));
    CHECK(detail::parse_npy(slurp(dir.path / "y.npy")).shape == std::vector<std::size_t>{2, 3});
    CHECK(contains(slurp(dir.path / "t.json"), "saxpy"));
    CHECK(command(dir, "run %/k.cl saxpy --global 2 --offset 1 x=@%/y.bin y=iota:4 a=-1 --print 1 --json")
              .json()["outputs"]["1"] == nlohmann::json{0, -3, -4, 3});
  }

  TEST_CASE("--explain and the trace say how a kernel was adapted, or why it was not") {
    const TempDir dir;
    dir.write("k.cl", "kernel void k(global int* x, global int* y, int n) { y[get_global_id(0)] += x[n]; }");
    const std::string call = "run %/k.cl k --global 4 x=iota:4 y=iota:4 n=2 --print y --explain --trace %/t.json";
    for (const auto& [mode, words] : {std::pair{"eager", "adapted: restrict on x, y; constants n = 2"},
                                      {"auto", "as written: it has not yet run for long enough"},
                                      {"off", "as written: adapting is off"}}) {
      const Outcome run = command(dir, call, {{"WAVECL_ADAPT", mode}});
      CHECK(run.out == "y: 2 3 4 5\n");
      const bool is_told = contains(run.err, words) && contains(slurp(dir.path / "t.json"), words);
      CHECK_MESSAGE(is_told, run.err);
      CHECK(contains(run.err, "adapted") == (std::string(mode) == "eager"));
    }
    check_refusal(command(dir, call, {{"WAVECL_ADAPT", "yes"}}), 2, {"WAVECL_ADAPT is 'yes'", "auto, eager or off"});
  }

  TEST_CASE("a wrong call exits with 2 and a failure with 1") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    dir.write("bad.cl", "\nkernel void k(global int* a) { *a = b; }");
    dir.write("ints.npy", detail::format_npy({type_of<int>(), {1}, "abcd"}));
    const std::string run = "run %/k.cl saxpy --global 1 y=0 ";
    check_refusal(command(dir, "frobnicate"), 2, {"subcommand"});
    check_refusal(command(dir, run + "x=1"), 2, {"'a' (float)", "a=VALUE"});
    check_refusal(command(dir, run + "x=1 a=1 z=1"), 2, {"'z'", "x, y, a"});
    check_refusal(command(dir, run + "x=@%/ints.npy a=1"), 2, {"'x'", "int32", "float32"});
    check_refusal(command(dir, run + "x=@%/none.npy a=1"), 1, {"none.npy"});
    check_refusal(command(dir, run + "x=1 a=1 --device abacus"), 1, {"abacus", "install"});
    check_refusal(command(dir, "build %/bad.cl"), 1, {"bad.cl:2:", "*a = b;"});
    check_refusal(command(dir, "devices", {{"OCL_ICD_VENDORS", dir.path}, {"OCL_ICD_FILENAMES", ""}}), 1,
                  {"No OpenCL platform", "pocl"});
    for (const char* const word :
         {"devices", "build", "run", "tune", "check", "occupancy", "bench", "cache", "profile", "capture", "adapt"}) {
      const std::string name = word;
      CHECK(contains(command(dir, name + " --help").out, "Example:\n  wavecl " + name));
    }
  }

  TEST_CASE("build says which kernels are unproven, and why") {
    const TempDir dir;
    dir.write("k.cl",
              "kernel void plain(global int* a) { *a = 1; }\n"
              "kernel void odd(global int* a) { int x __attribute__((unheard_of)) = 1; *a = x; }");
    const auto kernels = command(dir, "build %/k.cl --json").json()["kernels"];
    CHECK((kernels[0]["proven"] == true && !kernels[0].contains("why") && kernels[1]["proven"] == false));
    CHECK(contains(kernels[1]["why"].get<std::string>(), "'unheard_of'"));
    const std::string said = command(dir, "build %/k.cl").out;
    CHECK((contains(said, "k.cl:2, unproven") && contains(said, "'unheard_of'") && !contains(said, "cooperative")));
  }

  TEST_CASE("--emit writes a variant that builds and gives the same, and WAVECL_DUMP the tree after each pass") {
    const TempDir dir;
    dir.write("k.cl",
              "kernel void k(global int* x, global int* y, int n) { int own = x[n]; y[get_global_id(0)] += own; }");
    const std::string launch = " k --global 4 x=iota:4 y=iota:4 n=2 --print y";
    const std::map<std::string, std::string> settings{
        {"WAVECL_ADAPT", "eager"}, {"WAVECL_CACHE_DIR", dir.path / "cache"}, {"WAVECL_DUMP", dir.path / "dump"}};
    CHECK(command(dir, "run %/k.cl --emit %/ran.cl" + launch, settings).out == "y: 2 3 4 5\n");
    const std::string variant = slurp(dir.path / "ran.cl");
    CHECK_MESSAGE((contains(variant, "restrict x") && contains(variant, "int own = x[")), variant);
    CHECK(command(dir, "run %/ran.cl" + launch).out == "y: 2 3 4 5\n");
    std::string dumped;
    for (const auto& file : files_in(dir.path / "dump")) dumped += file.filename().string() + " ";
    CHECK_MESSAGE((contains(dumped, "parsed") && contains(dumped, "restrict") && contains(dumped, "constants")),
                  dumped);
    command(dir, "run %/k.cl --emit %/ran.cl" + launch, {{"WAVECL_ADAPT", "off"}});
    CHECK_FALSE(contains(slurp(dir.path / "ran.cl"), "restrict"));
  }

  TEST_CASE("devices, build and cache list what there is") {
    const TempDir dir;
    const std::map<std::string, std::string> own{{"WAVECL_CACHE_DIR", dir.path}};
    dir.write("inc/t.h", "typedef TYPE real;");
    dir.write("k.cl", "#include <t.h>\nkernel void k(global const real* a, local int* b) {}");
    CHECK(command(dir, "devices --json --device cpu", {{"WAVECL_EMULATE", "amd-cdna"}}).json()[0]["wave_width"] == 64);
    CHECK(
        contains(command(dir, "build %/k.cl -DTYPE=short -I %/inc", own).out, "k(global const real* a, local int* b)"));
    const auto built = command(dir, "build %/k.cl -D TYPE=short -I%/inc --json", own).json();
    CHECK((built["from_cache"] == true && built["kernels"][0]["parameters"][0]["type"] == "short"));
    CHECK(contains(command(dir, "cache list", own).out, "k.cl"));
    const std::array mine{dir.write("binaries/firmware.bin", "mine"), dir.write("tunings/notes.txt", "mine")};
    const auto stored = dir.write("adaptations/1-v1.json", "{}");
    CHECK(command(dir, "cache clear --tunings --json", own).json()["removed"] == 1);
    CHECK((slurp(mine[0]) + slurp(mine[1]) == "minemine" && !std::filesystem::exists(stored)));
    CHECK(command(dir, "cache list --json", own).json()["binaries"].empty());
  }

  TEST_CASE("eight processes start on an empty cache, beside what a killed one left, and lose no tuning") {
    const TempDir dir;
    const std::map<std::string, std::string> own{{"WAVECL_CACHE_DIR", dir.path / "cache"}};
    dir.write("k.cl", saxpy_source);
    dir.write("cache/binaries/" + std::string(32, 'a') + ".bin.123-f.tmp", "wavecl binary 1\nhalf");
    std::filesystem::permissions(dir.path / "cache/binaries", std::filesystem::perms::owner_all);
    const auto launch = [](int i) {
      return " %/k.cl saxpy -D N=" + std::to_string(256 << i) + " --global N x=iota:N y=zeros:N a=2";
    };
    std::vector<std::future<Outcome>> runs(8);
    for (int i = 0; i < 8; ++i)
      runs[i] = std::async(std::launch::async,
                           [&, i] { return command(dir, "tune" + launch(i / 2) + " --trials 2 --print y", own); });
    for (auto& run : runs) {
      const Outcome outcome = run.get();
      CHECK_MESSAGE(contains(outcome.out, "y: 0 2 4 6 "), outcome.status, " ", outcome.err);
    }
    for (int i = 0; i < 4; ++i) CHECK(contains(command(dir, "run" + launch(i) + " --explain", own).err, "(tuned)"));
  }

  TEST_CASE("a cached binary does not outlive the options that a driver takes from its environment") {
    if (!cpu_context().profile().doubles || cpu_context().profile().vendor != "pocl")
      return skip("it needs PoCL, with doubles");
    const TempDir dir;
    dir.write("k.cl", "kernel void width(global int* out) { out[0] = sizeof(1.0); }");
    const auto run = [&](const std::string& flags) {
      return command(dir, "run %/k.cl width --global 1 out=zeros:1 --print out",
                     {{"WAVECL_DEVICE", "cpu"},
                      {"WAVECL_CACHE_DIR", dir.path / "cache"},
                      {"POCL_EXTRA_BUILD_FLAGS", flags}})
          .out;
    };
    CHECK(run("-cl-single-precision-constant") == "out: 4\n");
    CHECK(run("-w") == "out: 8\n");
  }

  TEST_CASE("a binary is taken from a folder of PoCL's that no other process builds in") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    const auto folders_after = [&](const std::string& cache, const std::string& limit) {
      const Outcome built = command(dir, "build %/k.cl --device pocl",
                                    {{"POCL_CACHE_DIR", dir.path / "pocl"},
                                     {"WAVECL_CACHE_DIR", dir.path / cache},
                                     {"WAVECL_CACHE_LIMIT", limit}});
      REQUIRE_MESSAGE(built.status == 0, built.err);
      const std::filesystem::recursive_directory_iterator files(dir.path / "pocl");
      return std::count_if(begin(files), end(files),
                           [](const auto& file) { return file.path().filename() == "program.bc"; });
    };
    CHECK(folders_after("a", "9") == 1);
    CHECK(folders_after("b", "9") == 2);
    CHECK(folders_after("b", "9") == 2);
    // With no binary to take, PoCL's cache is of use. Each process adds only the kernel that starts the code generator.
    CHECK(folders_after("c", "0") == 4);
    CHECK(folders_after("c", "0") == 5);
  }

  TEST_CASE("tune follows parameters and constraints, and exchanges T4 files") {
    const TempDir dir;
    const std::map<std::string, std::string> own{{"WAVECL_CACHE_DIR", dir.path}};
    dir.write("k.cl",
              "kernel void k(global int* a, local int* t) { for (int i = 0; i < WORK; ++i) a[get_global_id(0) * WORK + "
              "i] += t[get_local_id(0) * WORK] = 1; }");
    const std::string launch = "tune %/k.cl k --global 1024/WORK --local 32 a=iota:1024 t=local:32*WORK --json ";
    const auto tuned =
        command(dir, launch + "--param WORK=1,2,3,4 --constraint WORK!=3 --export-t4 %/t4.json", own).json();
    CHECK((tuned["space"] == 3 && tuned["trials"].size() == 3 && tuned["trials"][2]["outcome"] == "correct"));
    CHECK(command(dir, launch + "--import-t4 %/t4.json", own).json()["trials"].size() == 3);
    check_refusal(command(dir, launch + "--param WORK=1 --constraint WORK>1", own), 2, {"no combination"});
  }

  TEST_CASE("occupancy needs no device for numbers, and shows what it does not know") {
    const TempDir dir;
    const auto cell =
        command(dir, "occupancy --target sm_90 --local 256 --registers 64 --json", {{"OCL_ICD_VENDORS", dir.path}})
            .json();
    CHECK((cell["occupancy"] == 0.5 && cell["waves"] == 32 && cell["limited_by"] == "registers"));
    const Outcome drawn = command(dir, "occupancy --target sm_86,gfx90a");
    CHECK((contains(drawn.out, "unknown registers") && contains(drawn.out, "leaves lanes idle")));
    check_refusal(command(dir, "occupancy --target sm_11"), 2, {"sm_11", "gfx942"});
  }

  TEST_CASE("bench verifies its outputs and draws a chart") {
    const TempDir dir;
    const auto report = command(dir, "bench reduce scan --size 5000 --json --chart %/c.svg").json();
    CHECK((report["rows"].size() == 2 && report["rows"][1]["share_of_copy"] > 0));
    CHECK(contains(slurp(dir.path / "c.svg"), "scan, 5000"));
  }

  TEST_CASE("the matrix refuses words that it does not know, and cells that it does not have") {
    const TempDir dir;
    CHECK(contains(command(dir, "bench matrix --only int7").err, "uint8, uint16"));
    CHECK(contains(command(dir, "bench scan --only float").err, "with `matrix`"));
    CHECK(contains(command(dir, "bench matrix --only scan,sorted").err, "no such cell"));
    CHECK(contains(command(dir, "bench keyed-matrix --only sorted").err, "power-law"));
  }
}

TEST_SUITE("amd") {
  TEST_CASE("occupancy gets a kernel's registers from clang, with no card") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    const auto cells = command(dir, "occupancy %/k.cl saxpy --target gfx90a,sm_70 --local 64 --json").json();
    CHECK((cells[0]["registers"] > 0 && cells[1]["registers"].is_null()));
  }
}
