#include "command/command.hpp"

using namespace testing;

namespace {

Outcome on_faulty_driver(const std::string& fault, const std::string& words, const std::string& emulate = "") {
  const TempDir dir;
  return command(
      dir, "selftest " + words,
      {{"LD_PRELOAD", environment("WAVECL_TEST_SHIM")}, {"WAVECL_TEST_FAULT", fault}, {"WAVECL_EMULATE", emulate}});
}

}  // namespace

TEST_SUITE("selftest") {
  TEST_CASE("a sound device passes every part, the report has its profile, and nothing is stored") {
    const TempDir dir;
    const Outcome outcome = command(dir, "selftest --json", {{"WAVECL_CACHE_DIR", dir.path}});
    const nlohmann::json report = outcome.json();
    CHECK_MESSAGE((outcome.status == 0 && report["passed"] == true && report["parts"].size() == 41), outcome.err);
    CHECK(report["device"]["name"] == shared_context().profile().name);
    CHECK(report["safer_settings"].empty());
    CHECK(files_in(dir.path).empty());
    check_refusal(command(dir, "selftest sorting"), 2, {"'sorting'", "sort_by_key"});
  }

  TEST_CASE("every safer path gives right results") {
    const TempDir dir;
    const Outcome outcome = command(dir, "selftest variants adapting transfers pointers ordering scan sort",
                                    {{"WAVECL_AVOID", "all"}, {"WAVECL_EMULATE", "nvidia"}});
    CHECK_MESSAGE(outcome.status == 0, outcome.out);
  }

  TEST_CASE("wrong values fail their part alone, which then passes with the setting that is named") {
    const Outcome outcome = on_faulty_driver("wide-atomics", "scan transfers --json", "nvidia");
    const nlohmann::json report = outcome.json();
    CHECK((outcome.status == 1 && report["passed"] == false && report["parts"][0]["passed"] == true));
    CHECK(contains(report["parts"][1].value("message", ""), "scan: element"));
    CHECK(report["safer_settings"] == nlohmann::json{{"WAVECL_AVOID", "look-back"}});
  }

  TEST_CASE("a compiler that aborts, a driver that hangs and one that refuses are each named") {
    const Outcome aborted = on_faulty_driver("restrict", "adapting");
    CHECK_MESSAGE(
        (aborted.status == 1 && contains(aborted.out, "crashed") && contains(aborted.out, "with WAVECL_ADAPT=off")),
        aborted.out);
    const Outcome hung = on_faulty_driver("binaries", "binaries --limit 12");
    CHECK_MESSAGE((contains(hung.out, "within 12 s") && contains(hung.out, "with WAVECL_CACHE_LIMIT=0")), hung.out);
    const Outcome refused = on_faulty_driver("svm", "pointers");
    CHECK_MESSAGE(contains(refused.out, "with WAVECL_AVOID=svm"), refused.out);
  }

  TEST_CASE("a fault that no setting avoids is said to be one") {
    const Outcome outcome = on_faulty_driver("atomic-add", "launches");
    CHECK_MESSAGE(
        (outcome.status == 1 && contains(outcome.out, "A sum by atomics") && contains(outcome.out, "No safer path")),
        outcome.out);
  }
}
