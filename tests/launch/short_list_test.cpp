#include "support/short_list.hpp"

#include "testing.hpp"

TEST_SUITE("host") {
  TEST_CASE("a short list keeps and frees its items, whether or not they outgrow it") {
    using List = wavecl::detail::ShortList<std::pair<int, std::shared_ptr<int>>, 3>;
    const auto shared = std::make_shared<int>();
    std::vector<std::pair<int, std::shared_ptr<int>>> expected;
    for (int n = 0; n < 14; expected.emplace_back(n++, shared)) {
      {
        List list;
        list.append(expected);
        const List copied = list;
        List assigned{{7, shared}, {8, shared}, {9, shared}, {10, shared}};
        assigned = std::move(list);
        CHECK((std::ranges::equal(copied, expected) && std::ranges::equal(assigned, expected)));
        CHECK(shared.use_count() == 1 + 3 * n);
      }
      CHECK(shared.use_count() == 1 + n);
    }
  }
}
