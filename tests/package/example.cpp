#include <iostream>
#include <meshplan/api/api.hpp>

int main() {
  namespace api = meshplan::api;
  const api::Answer answer = api::search({{"model", "llama8b"}, {"gpus", 16}, {"tp", {1, 2}}});
  if (answer.outcome != api::Outcome::kDone) return 1;  // nothing fits

  const meshplan::Json& plan = answer.json["recommended"];
  std::cout << "tp " << plan["layout"]["tp"].number() << ": " << plan["step_time_s"].number()
            << " s a step\n";
  std::cout << answer.printed();
}
