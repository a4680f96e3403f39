#include "formats/npy.hpp"
#include "layer/scenes.hpp"

using namespace testing;

namespace {

/// Captures the scene `mixed`, moves the capture to `%/moved`, removes what it was made from, and gives what it
/// printed.
std::string capture_mixed(const TempDir& dir) {
  dir.write("far/factor.h", "#define FACTOR 7\n");
  dir.write("inc/other card.h", "#define SCALE 1000\n");
  dir.write("inc/scale.h", "#ifdef OTHER_CARD\n#include \"other card.h\"\n#else\n#include \"" +
                               (dir.path / "far/factor.h").string() + "\"\n#define SCALE FACTOR\n#endif\n");
  const Reported under = run_under(dir, "capture --out %/captures", "mixed");
  REQUIRE_MESSAGE(under.report["captured"].size() == 1, under.report.dump());
  std::filesystem::rename(dir.path / "captures/mix_up", dir.path / "moved");
  for (const char* folder : {"far", "inc"}) std::filesystem::remove_all(dir.path / folder);
  return under.out;
}

/// Tunes the captured kernel `add` on the device that the program took, which need not be WaveCL's first choice.
Outcome tune_captured(const TempDir& dir, const std::string& options) {
  const std::string device = nlohmann::json::parse(slurp(dir.path / "captures/add/capture.json"))["device"];
  return command(dir, "tune --from %/captures/add " + options,
                 {{"WAVECL_CACHE_DIR", dir.path / "cache"}, {"WAVECL_DEVICE", device}});
}

}  // namespace

TEST_SUITE("layer") {
  TEST_CASE("a capture replays elsewhere, with its aliases, sub-buffers, includes and local memory") {
    const TempDir dir;
    const std::string printed = capture_mixed(dir);
    for (const char* card : {"", "amd-cdna"}) {
      const Outcome replay = command(dir, "run --from %/moved --print out", {{"WAVECL_EMULATE", card}});
      CHECK_MESSAGE(
          (replay.status == 0 && replay.out.starts_with(printed) && contains(replay.out, "reals is the same")),
          replay.out, replay.err);
    }
    const Outcome other = command(dir, "run --from %/moved -D OTHER_CARD --json");
    CHECK((other.status == 1 && other.json()["comparison"][0]["name"] == "out" &&
           !other.json()["comparison"][0]["first_difference"].is_null()));
    CHECK(command(dir, "run --from %/moved pair=1,3 --json").json().contains("comparison") == false);

    detail::Array reals = detail::parse_npy(slurp(dir.path / "moved/reals.after.npy"));
    reals.data[20] ^= 1;
    dir.write("moved/reals.after.npy", detail::format_npy(reals));
    CHECK(contains(command(dir, "run --from %/moved").out, "reals is as captured, within"));
    const Outcome exact = command(dir, "run --from %/moved --tolerance 0");
    CHECK((exact.status == 1 && contains(exact.out, "reals differs from the capture, first at element 5")));
  }

  TEST_CASE("a damaged capture is refused with its cause") {
    const TempDir dir;
    capture_mixed(dir);
    const std::string text = slurp(dir.path / "moved/capture.json");
    const auto refused = [&](const std::string& changed, const std::string& cause) {
      dir.write("moved/capture.json", changed);
      check_refusal(command(dir, "run --from %/moved"), 1, {cause});
    };
    const auto with = [&](const char* pointer, const nlohmann::json& value) {
      auto index = nlohmann::json::parse(text);
      index[nlohmann::json::json_pointer(pointer)] = value;
      return index.dump();
    };
    refused(text.substr(0, text.size() / 2), "is damaged");
    refused(with("/version", 2), "Upgrade");
    refused(with("/global", {1, 2, 3, 4}), "'global'");
    refused(with("/global/0", -1), "no size");
    refused(with("/arguments/1/offset", 1ULL << 63), "outside its memory");
    refused(with("/arguments/5/kind", "null"), "another kind");
    refused(with("/memory/0/before", "../report"), "outside its folder");
    refused(with("/memory/0/before", "gone.npy"), "gone.npy");
    refused(with("/memory/0/bytes", 3), "should have 3");
    dir.write("moved/capture.json", "\xEF\xBB\xBF" + text);
    CHECK(command(dir, "run --from %/moved").status == 0);
    dir.write("moved/reals.npy", slurp(dir.path / "moved/reals.npy").substr(0, 200));
    refused(text, "reals.npy");
    check_refusal(command(dir, "run --from %/captures"), 2, {"no capture"});
  }

  TEST_CASE("what is not captured is named with the reason") {
    const TempDir dir;
    const auto missed = [&](const std::string& name, const std::string& more = "") {
      return run_under(dir, "capture --out %/captures" + more, name).report["missed"];
    };
    run_alone(dir, "kept-binary");
    CHECK(any_has(missed("kept-binary"), "why", "its source has not been seen"));
    const auto opaque = missed("opaque");
    CHECK((opaque.size() == 1 && any_has(opaque, "why", "'picture' is an image")));
    CHECK(any_has(missed("held-back"), "why", "user event"));
    CHECK(any_has(missed("wasteful", " --kernel ad"), "why", "did launch add"));
  }

  TEST_CASE("a capture replaces only one that nobody has touched") {
    namespace fs = std::filesystem;
    const TempDir dir;
    const auto capture = [&] {
      const auto report = run_under(dir, "capture --out %/captures", "wasteful").report;
      return fs::path(report["captured"].at(0)["folder"].get<std::string>()).filename().string();
    };
    fs::create_directory(dir.path / "captures");
    fs::copy(source_file("tests/fixtures/release-1.2/capture"), dir.path / "captures/add", fs::copy_options::recursive);
    const Outcome replay = command(dir, "run --from %/captures/add");
    CHECK_MESSAGE((replay.status == 0 && contains(replay.out, "is the same as captured")), replay.out, replay.err);
    CHECK(capture() == "add");
    CHECK(capture() == "add");
    // An edit that keeps the length.
    std::string edited = slurp(dir.path / "captures/add/source.cl");
    edited.back() ^= 1;
    dir.write("captures/add/source.cl", edited);
    CHECK(capture() == "add.2");
    dir.write("captures/add.2/notes/thesis.txt", "mine");
    dir.write("captures/add.3/thesis.txt", "mine");
    // Release 1.1 left no way to tell whether a capture had been edited.
    fs::copy(source_file("tests/fixtures/release-1.1/capture"), dir.path / "captures/add.4",
             fs::copy_options::recursive);
    fs::create_symlink("elsewhere", dir.path / "captures/add.5");
    CHECK(capture() == "add.6");
    CHECK(capture() == "add.6");
    CHECK(slurp(dir.path / "captures/add/source.cl") == edited);
    CHECK(slurp(dir.path / "captures/add.2/notes/thesis.txt") + slurp(dir.path / "captures/add.3/thesis.txt") ==
          "minemine");
    CHECK((fs::exists(dir.path / "captures/add.4/pair.npy") && fs::is_symlink(dir.path / "captures/add.5")));
    CHECK(files_in(dir.path / "captures").size() == 6);
  }

  TEST_CASE("a group that is tuned on a capture is tried by the program under adapt") {
    const TempDir dir;
    run_under(dir, "capture --out %/captures", "wasteful");
    const Outcome tuned = tune_captured(dir, "--json --trials 4");
    const std::string group = tuned.json()["best"]["local"][0].dump();
    const auto report = run_under(dir, "adapt", "wasteful").report;
    // The tuned group still has to win its contest, and so short a launch may take the same time in any group. Without
    // the tuning there would be no contest: the launches would be "too short to gain".
    CHECK_MESSAGE((group == "8" || any_has(report["kernels"], "how", "no variant") ||
                   any_has(report["kernels"], "how", "adapted: groups of " + group)),
                  report.dump());
    CHECK(report["kernels"][0]["launches"] == 500);
  }

  TEST_CASE("a capture is tuned on the device that it was taken on") {
    const TempDir dir;
    const std::map<std::string, std::string> two{
        {"POCL_DEVICES", "pthread basic"}, {"WAVECL_DEVICE", ""}, {"WAVECL_CACHE_DIR", dir.path / "cache"}};
    const nlohmann::json devices = command(dir, "devices --json", two).json();
    if (devices.size() < 2 || devices[0]["name"] == devices[1]["name"])
      return skip("it needs two devices of different names");
    run_under(dir, "capture --out %/captures", "wasteful");
    auto capture = nlohmann::json::parse(slurp(dir.path / "captures/add/capture.json"));
    for (const std::size_t i : {0, 1}) {
      capture["device"] = devices[i]["name"];
      dir.write("captures/add/capture.json", capture.dump());
      const Outcome tuned = command(dir, "tune --from %/captures/add --trials 1", two);
      CHECK_MESSAGE(contains(tuned.out, devices[i]["name"].get<std::string>()), tuned.out, tuned.err);
    }
  }

  TEST_CASE("a program gets its own group back from a tuning that is far slower") {
    const TempDir dir;
    run_under(dir, "capture --out %/captures", "steady");
    tune_captured(dir, "--trials 1");
    const auto file = std::filesystem::directory_iterator(dir.path / "cache/tunings")->path();
    auto tunings = nlohmann::json::parse(slurp(file));
    tunings["results"][0]["group"] = {1, 1, 1};
    dir.write(file, tunings.dump());
    const Reported adapted = run_under(dir, "adapt", "steady");
    CHECK(adapted.status == 0);
    CHECK_MESSAGE(any_has(adapted.report["kernels"], "how", "as written: no variant"), adapted.report.dump());
  }
}

TEST_SUITE("check") {
  TEST_CASE("a capture is checked") {
    const TempDir dir;
    capture_mixed(dir);
    CHECK(command(dir, "check --from %/moved").status == 0);
    CHECK(command(dir, "check --from %/moved tile=local:31 --json").json()["faults"][0]["kind"] == "out_of_bounds");
  }
}
