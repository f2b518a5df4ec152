// An older release of a framework is a stack named after both, such as megatron-0.19.
#include "launch/read/reading.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/export.hpp"

namespace meshplan {
namespace {

// "0.19" for "0.19", "v0.19.2" and "core_v0.19.2".
std::string_view without_patch(std::string_view release) {
  const std::size_t digits = release.find_first_of("0123456789");
  if (digits != std::string_view::npos) release.remove_prefix(digits);
  return release.substr(0, release.find('.', release.find('.') + 1));
}

}  // namespace

bool is_release(const Stack& stack, std::string_view release) {
  return without_patch(stack.release) == without_patch(release);
}

std::string release_title(const Stack& stack, Framework framework) {
  const std::string_view current = target_release(framework);
  if (stack.release.empty() || framework >= Framework::kTrl) return std::string(current);
  return fmt::format("{} {}", current.substr(0, current.rfind(' ')), stack.release);
}

Stack stack_of_release(const Catalog& catalog, Framework framework, const Node& release) {
  const std::string own(stack_of(framework));
  if (framework >= Framework::kTrl && !release.text.empty())
    release.fail(fmt::format("the only export is for {}", target_release(framework)));
  Words known;
  for (const std::string& name : catalog.names(DescriptorKind::kStack)) {
    if (name != own && !name.starts_with(own + "-")) continue;
    Stack stack = load_stack(catalog, Node::scalar("stack", name, {}));
    if (release.text.empty()) return stack;  // the shortest name comes first
    if (stack.framework != own || stack.release.empty()) continue;
    if (is_release(stack, release.as_text())) return stack;
    known.emplace_back(without_patch(stack.release));
  }
  release.fail(fmt::format("there is no export for {} {}; the releases are {}", own, in_quotes(release.text),
                           fmt::join(known, ", ")));
}

void choose_release(const Catalog& catalog, const Node& release, Node& settings) {
  const Node* given = settings.find("stack");
  const Stack stack = load_stack(catalog, given != nullptr ? *given : Node::scalar("stack", "megatron", {}));
  const std::optional<Framework> framework = named<Framework>(stack.framework);
  if (!framework) release.fail(fmt::format("the stack {} has no exporter, and so no releases", stack.name));
  const Stack wanted = stack_of_release(catalog, *framework, release);
  if (is_release(stack, wanted.release)) return;
  if (stack.reference != stack.framework) {
    release.fail(fmt::format("the stack {} is for {}; name {}, or a stack that extends it", stack.name,
                             release_title(stack, *framework), wanted.name));
  }
  put_node(settings, Node::scalar("stack", wanted.reference, release.where));
}

}  // namespace meshplan
