#include "command/command.hpp"

using namespace testing;

namespace {

/// Checks a kernel whose body starts on line 4 of an included file.
Outcome check_body(const std::string& body, const std::string& launch = "--global 256 --local 128 --json") {
  const TempDir dir;
  dir.write("body.h",
            "kernel void k(global const float* in, global float* out) {\n  local float t[33 * 32];\n"
            "  const int i = get_global_id(0), l = get_local_id(0);\n" +
                body + "\n}\n");
  dir.write("k.cl", "// A comment.\n#include \"body.h\"\n");
  return command(dir, "check %/k.cl k in=random:8192 out=zeros:256 " + launch);
}

double figure(const nlohmann::json& report, const char* list, int line, int width, const char* key) {
  for (const auto& entry : report[list]) {
    if (entry["line"] == line && entry["width"] == width) return entry[key];
  }
  return -1;
}

}  // namespace

TEST_SUITE("check") {
  TEST_CASE("each fault is reported once, with its file and line") {
    const std::vector<std::tuple<std::string, std::string, int>> cases{
        {"t[l] = in[i];\nout[i] = t[127 - l];", "data_race", 5},
        {"out[0] = i;", "data_race", 4},
        {"if (l == 0) out[0] += 1;", "data_race", 4},
        {"\nif (l < 5) barrier(CLK_LOCAL_MEM_FENCE);", "barrier_divergence", 5},
        {"out[i + 1] = 1;", "out_of_bounds", 4},
        {"\nout[i] = in[i - 1];", "out_of_bounds", 5},
        {"t[l + 1000] = 1;", "out_of_bounds", 4},
        {"if (l < 100) t[l] = 1;\nbarrier(CLK_LOCAL_MEM_FENCE);\nout[i] = t[l];", "uninitialized_read", 6},
        {"while (in[0] < 2) out[i] += 1;", "step_limit", 4}};
    for (const auto& entry : cases) {
      const Outcome outcome = check_body(std::get<0>(entry), "--global 256 --local 128 --json --max-steps 100000");
      const auto faults = outcome.json()["faults"];
      INFO(std::get<0>(entry), " gave ", faults.dump());
      REQUIRE((outcome.status == 1 && faults.size() == 1));
      CHECK((faults[0]["kind"] == std::get<1>(entry) && faults[0]["line"] == std::get<2>(entry) &&
             faults[0]["file"].get<std::string>().ends_with("body.h")));
    }
  }

  TEST_CASE("divergence, coalescing and bank conflicts come out as on paper, at both widths") {
    const Outcome outcome = check_body(R"(float x = 0;
      if (i % 2) x += 1;
      if (i / 32 % 2) x += 2;
      x += in[i];
      x += in[255 - i];
      x += in[i + 1];
      x += in[i * 32];
      for (int k = l; k < 33 * 32; k += 128) t[k] = x;
      barrier(CLK_LOCAL_MEM_FENCE);
      x += t[l % 32 * 32];
      x += t[l % 32 * 33];
      for (int k = 0; k < 8; ++k) if ((k + i) % 2)
        x += in[k * 64 + i % 32];
      out[i] = x;)");
    const auto report = outcome.json();
    CHECK((outcome.status == 0 && report["faults"].empty() && report["sampled"] == false));
    const auto both = [&](const char* list, int line, const char* key) {
      return std::pair(figure(report, list, line, 32, key), figure(report, list, line, 64, key));
    };
    CHECK(both("branches", 5, "divergent") == std::pair(1.0, 1.0));
    CHECK(both("branches", 6, "divergent") == std::pair(0.0, 1.0));
    CHECK(both("accesses", 7, "transactions") == std::pair(1.0, 2.0));
    CHECK(both("accesses", 8, "transactions") == std::pair(1.0, 2.0));
    CHECK(both("accesses", 9, "transactions") == std::pair(2.0, 3.0));
    CHECK(both("accesses", 9, "sectors") == std::pair(5.0, 9.0));
    CHECK(both("accesses", 10, "transactions") == std::pair(32.0, 64.0));
    CHECK(both("local_accesses", 13, "ways") == std::pair(32.0, 32.0));
    CHECK(both("local_accesses", 14, "ways") == std::pair(1.0, 1.0));
    // Lanes that take a branch in different iterations are not one request.
    CHECK(both("accesses", 16, "transactions") == std::pair(1.0, 1.0));
    CHECK(both("accesses", 16, "active") == std::pair(0.5, 0.5));
    CHECK(report["kernels"][0]["bound"] == "memory");
  }

  TEST_CASE("the terminal report has the wasteful lines, worst first, and the others on request") {
    const std::string body = "float x = in[i * 2];\nx += in[i * 32];\nout[i] = x;";
    const std::string out = check_body(body, "--global 256 --local 128").out;
    CHECK((out.find("x += in[i * 32];") < out.find("x = in[i * 2];") && contains(out, "x = in[i * 2];")));
    CHECK((!contains(out, "out[i] = x;") && contains(out, "No faults found")));
    CHECK(contains(check_body(body, "--global 256 --local 128 --all-lines").out, "out[i] = x;"));
    CHECK(detail::split(check_body("out[i] = in[i];", "--global 256 --local 128").out, '\n').size() <= 6);
  }

  TEST_CASE("advice follows from the stride that was seen") {
    const auto advice = [](const std::string& body) { return check_body(body, "--global 32 --local 32").out; };
    const std::string tile = "for (int k = l; k < 33 * 32; k += 32) t[k] = 1;\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
    CHECK(contains(advice(tile + "out[i] = t[l * 32];"), "32 words apart"));
    CHECK(contains(advice("out[i] = in[i * 32];"), "128 bytes apart"));
    CHECK(!contains(advice("out[i] = in[i + 2];"), "apart"));
  }

  TEST_CASE("the lanes of a vector in local memory are watched one by one") {
    const std::string barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
    const std::string half_written = "if (l % 4 < 2) t[l] = 1;\n" + barrier;
    const std::string x_written = "local float4 v[128];\nv[l].x = l;\n" + barrier;
    const std::vector<std::pair<std::string, bool>> cases{
        {x_written + "out[i] = v[127 - l].y;", true},
        {x_written + "out[i] = length(v[127 - l]);", true},
        {half_written + "out[i] = length(vload4(l / 4, t));", true},
        {x_written + "float4 own = v[127 - l];\nout[i] = own.x + own.w;", true},
        {x_written + "float4 own = 2 * v[127 - l];\nout[i] = own.x;", false},
        {x_written + "out[i] = v[127 - l].x;", false},
        {x_written + "v[l].zw = in[i];\n" + barrier + "out[i] = length(v[127 - l].xzw);", false},
        {half_written + "out[i] = length(vload4(l / 4, t).xy);", false},
        {"local float3 v[128];\nv[l].x = l; v[l].y = 1; v[l].z = 2;\n" + barrier + "out[i] = length(v[127 - l]);",
         false}};
    for (const auto& entry : cases) {
      const auto faults = check_body(entry.first, "--global 256 --local 128 --json").json()["faults"];
      INFO(entry.first, faults.dump());
      CHECK(faults.size() == (entry.second ? 1 : 0));
      if (!faults.empty()) CHECK(faults[0]["kind"] == "uninitialized_read");
    }
  }

  TEST_CASE("asynchronous copies are watched like any other access") {
    const std::string copy_out =
        "event_t e = async_work_group_copy(out + 128 * get_group_id(0), t, 128, 0);\nwait_group_events(1, &e);";
    const std::string barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
    const std::string copy_in = "event_t e = async_work_group_copy(t, in, 128, 0);\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"t[l] = 1;\n" + copy_out, "data_race"},
        {"if (l < 100) t[l] = 1;\n" + barrier + copy_out, "uninitialized_read"},
        {"t[l] = 0;\n" + barrier + copy_in + "float x = t[127 - l];\nwait_group_events(1, &e);\nout[i] = x;",
         "data_race"},
        {"t[l] = 1;\n" + barrier + copy_out, ""},
        {copy_in + "wait_group_events(1, &e);\nout[i] = t[127 - l];", ""}};
    for (const auto& entry : cases) {
      const auto faults = check_body(entry.first).json()["faults"];
      CHECK_MESSAGE((faults.empty() ? "" : faults[0]["kind"].get<std::string>()) == entry.second, entry.first, " gave ",
                    faults.dump());
    }
  }

  TEST_CASE("a loop that guesses and then compares and exchanges passes, and a comment silences one line") {
    CHECK(check_body(R"(volatile global uint* p = (volatile global uint*)out;
      uint was, now = *p;
      do { was = now; now = atomic_cmpxchg(p, was, as_uint(as_float(was) + 1)); } while (now != was);)")
              .status == 0);
    CHECK(check_body("out[i + 1 & 255] = ((volatile global float*)out)[0];\natomic_xchg(out, 1.0f);").status == 1);
    const Outcome silenced = check_body("out[0] = i;  // wavecl: ignore data_race");
    CHECK((silenced.status == 0 && silenced.json()["silenced"].size() == 1));
    CHECK(check_body("out[0] = i;  // wavecl: ignore out_of_bounds").status == 1);
    CHECK(check_body("out[0] = i;  // wavecl: ignore\nout[1] = i;").status == 1);
  }

  TEST_CASE("a write just past a view is out of bounds") {
    const TempDir dir;
    const auto faults = [&](const char* items) {
      return command(dir, "check --json -- " + built_program("wavecl-tests") + " -ts=checked-view -o=%/log",
                     {{"WAVECL_TEST_ITEMS", items}})
          .json()["faults"];
    };
    CHECK(faults("10").empty());
    CHECK(faults("11")[0]["kind"] == "out_of_bounds");
  }

  TEST_CASE("of each benchmarked pair, the first kernel is flagged and the second is not") {
    const TempDir dir;
    const auto report = [&](const std::string& kernel) {
      return command(dir, "check " + source_file("tools/bench/kernels/pairs.cl") + " " + kernel +
                              " --global 1024 --local 256 in=random:1024 out=zeros:1024 rounds=128 --json")
          .json();
    };
    CHECK(report("divergence_flagged")["branches"][0]["divergent"] == 1);
    const auto clean = report("divergence_clean");
    CHECK((clean["branches"][0]["divergent"] == 0 && clean["kernels"][0]["bound"] == "arithmetic"));
    CHECK(report("coalescing_flagged")["accesses"][0]["transactions"] >= 32);
    CHECK(report("coalescing_clean")["accesses"][0]["transactions"] <= 2);
    CHECK(report("banks_flagged")["local_accesses"][0]["ways"] == 32);
    CHECK(report("banks_clean")["local_accesses"][0]["ways"] == 1);
  }

  TEST_CASE("an inlined function may return a struct and take restrict pointers") {
    const TempDir dir;
    dir.write("k.cl", R"(typedef struct { float v[8]; } Row;
      static __attribute__((always_inline)) Row row_at(global const float* restrict in) { return (Row){{in[0], in[1]}}; }
      kernel void k(global const float* in, global float* out) { out[get_global_id(0)] = row_at(in + 3).v[1]; })");
    const auto report = command(dir, "check %/k.cl k --global 32 in=random:4 out=zeros:32 --json").json();
    CHECK((report["faults"].size() == 1 && report["faults"][0]["kind"] == "out_of_bounds"));
  }

  TEST_CASE("a million work-items are sampled, the last group among them") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    const auto report =
        command(dir, "check %/k.cl saxpy --global 1000003 x=random:1000003 y=zeros:1000002 a=2 --json").json();
    CHECK((report["sampled"] == true && report["kernels"][0]["groups_run"] < report["kernels"][0]["groups"]));
    CHECK((report["faults"].size() == 1 && report["faults"][0]["line"] == 4));
    const Outcome sound = command(dir, "check %/k.cl saxpy --global 1000003 x=random:1000003 y=zeros:1000003 a=2");
    CHECK_MESSAGE(sound.out.ends_with("No faults found in a sample of the groups.\n"), sound.out);
  }

  TEST_CASE("large uploads do not enter the simulator from two threads") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    for (int i = 0; i < 12; ++i) {
      const Outcome run = command(dir, "check %/k.cl saxpy --global 256 x=iota:65536 y=zeros:65536 a=2");
      REQUIRE_MESSAGE(run.status == 0, run.err);
    }
  }

  TEST_CASE("a whole program is checked with its results intact, and a missing simulator is explained") {
    const TempDir dir;
    dir.write("k.cl", saxpy_source);
    const std::string launch = " %/k.cl saxpy --global 3 y=1,1,1 a=2 --print y x=1,2";
    const Outcome sound = command(dir, "check -- " + built_program("wavecl") + " run" + launch + ",3");
    CHECK((sound.status == 0 && sound.out.starts_with("y: 3 5 7\n")));
    const Outcome faulty = command(dir, "check --json -- " + built_program("wavecl") + " run" + launch);
    CHECK((faulty.status == 1 && faulty.json()["faults"][0]["kind"] == "out_of_bounds"));
    check_refusal(command(dir, "check" + launch, {{"PATH", dir.path}}), 1, {"apt-get install oclgrind"});
    check_refusal(command(dir, "check %/k.cl saxpy --global 3"), 2, {"x=VALUE"});
  }
}

// The program that a case above checks.
TEST_SUITE("checked-view") {
  TEST_CASE("a kernel fills a view") {
    const Context& ctx = shared_context();
    const auto data = ctx.buffer(std::vector<int>(100));
    const int items = detail::parse_number<int>(environment("WAVECL_TEST_ITEMS")).value_or(10);
    ctx.launch(ctx.compile("kernel void k(global int* x) { x[get_global_id(0)] = 1; }").kernel("k"), {items},
               data.view(7, 10));
    CHECK(std::ranges::count(data.read(), 1) == 10);
  }
}
