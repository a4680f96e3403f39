#pragma once

// doctest decides what to skip before any test runs, and so before a device can be asked. This lets a test case find
// out for itself.

#include <doctest/doctest.h>

#include <cstdio>
#include <string>

namespace testing {

/// Takes the cases that have called `skip` out of the count of those that passed.
class Skips : public doctest::IReporter {
 public:
  explicit Skips(const doctest::ContextOptions&) {}

  static inline std::string reason;  ///< Of the running case.
  static inline bool has_run_none = false;

  void test_case_start(const doctest::TestCaseData& data) override { name_ = data.m_name; }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (!reason.empty() && stats.failure_flags == 0) {
      std::printf("[doctest] SKIPPED: %s (%s)\n", name_, reason.c_str());
      ++skipped_;
    }
    reason.clear();
  }
  void test_run_end(const doctest::TestRunStats& stats) override {
    // Listeners hear of the end before the reporter does, and of the same object.
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    const unsigned left = const_cast<doctest::TestRunStats&>(stats).numTestCasesPassingFilters -= skipped_;
    has_run_none = skipped_ != 0 && left == 0;
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}

 private:
  const char* name_ = "";
  unsigned skipped_ = 0;
};

/// For a test case that cannot run here: `return skip("the device has no images");`.
inline void skip(const std::string& reason) { Skips::reason = reason; }

/// Gives the program's status. That is 77, which CTest is told is a skip, if no case that was asked for could run.
inline int run_tests(int argc, char** argv) {
  doctest::registerReporter<Skips>("skips", 0, false);
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && Skips::has_run_none ? 77 : status;
}

}  // namespace testing
