#include "released.hpp"

#include <meshplan/input/node.hpp>
const Released kInputNodeHeader{
    has_fields<Node, Node::Kind, std::string, std::string, std::vector<Node>, Location>(
        &Node::kind, &Node::key, &Node::text, &Node::children, &Node::where),
    has_values({Node::Kind::kNull, Node::Kind::kScalar, Node::Kind::kList, Node::Kind::kMap}),
    has<Node(std::string, std::string, Location)>(&Node::scalar),
    has_method<Node, const Node*(std::string_view) const>(&Node::find),
    has_method<Node, void(const std::string&) const>(&Node::fail),
    has_method<Node, const std::string&() const>(&Node::as_text),
    has_method<Node, bool() const>(&Node::as_bool),
    has_method<Node, int(int, int) const>(&Node::as_int),
    has_method<Node, double() const>(&Node::as_count),
    has_method<Node, double() const>(&Node::as_number),
    has_method<Node, double() const>(&Node::as_positive),
    has_method<Node, double() const>(&Node::as_fraction),
    has_method<Node, Seconds() const>(&Node::as_seconds),
    has_method<Node, Bytes() const>(&Node::as_bytes),
    has_method<Node, BytesPerSecond() const>(&Node::as_bandwidth),
    has_method<Node, FlopsPerSecond() const>(&Node::as_flop_rate),
    has_method<Node, Watts() const>(&Node::as_watts),
    has_method<Node, Seconds(Seconds) const>(&Node::as_seconds),
    has_method<Node, Bytes(Bytes) const>(&Node::as_bytes),
    has_method<Node, BytesPerSecond(BytesPerSecond) const>(&Node::as_bandwidth),
    has_method<Node, std::vector<Node>() const>(&Node::as_list),
    has_method<Node, std::size_t(const std::vector<std::string_view>&) const>(&Node::as_one_of),
    has_constructor<Fields, const Node&>(),
    has_method<Fields, const Node&(std::string_view)>(&Fields::required),
    has_method<Fields, const Node*(std::string_view)>(&Fields::optional),
    has_method<Fields, void() const>(&Fields::finish),
    has<Node(std::string_view, const std::string&)>(&parse_yaml),
    has<Node(std::string_view, const std::string&)>(&parse_json),
    has<Node(const std::string&)>(&read_document),
    has<void(const Node*, int)>(&check_version),
    kSame<decltype(check_version(a<const Node*>())), void>,
    kSame<decltype(a<Node>().as<Node::Kind>()), Node::Kind>,
};

#include <meshplan/input/table.hpp>
const Released kInputTableHeader{
    has_fields<Table, Location, std::vector<std::string>, std::vector<Node>>(&Table::where, &Table::columns,
                                                                             &Table::rows),
    has_method<Table, bool(std::string_view) const>(&Table::has),
    has_fields<TableFile, Node, std::vector<Table>>(&TableFile::metadata, &TableFile::tables),
    has<TableFile(std::string_view, const std::string&, const std::vector<std::string>&)>(&parse_tables),
};

#include <meshplan/input/embedded.hpp>
const Released kInputEmbeddedHeader{
    has_fields<EmbeddedFile, std::string_view, std::string_view>(&EmbeddedFile::path, &EmbeddedFile::text),
    has<std::span<const EmbeddedFile>()>(&embedded_files),
    has<Node(std::string_view)>(&embedded_file),
};

#include <meshplan/input/catalog.hpp>
const Released kInputCatalogHeader{
    has_values({DescriptorKind::kModel, DescriptorKind::kGpu, DescriptorKind::kLink, DescriptorKind::kCluster,
                DescriptorKind::kStack}),
    kHolds<(kCountOf<DescriptorKind> >= 5)>,
    has_fields<Descriptor, Node, std::string, std::vector<std::string>>(
        &Descriptor::document, &Descriptor::reference, &Descriptor::aliases),
    has_constructor<Catalog>(),
    has_constructor<Catalog, std::vector<std::string>>(),
    kSame<Catalog::Translate, Node (*)(Node)>,
    has_method<Catalog, Descriptor(DescriptorKind, const Node&, Catalog::Translate) const>(&Catalog::open),
    kSame<decltype(a<Catalog&>().open(a<DescriptorKind>(), a<const Node&>())), Descriptor>,
    has_method<Catalog, std::vector<std::string>(DescriptorKind) const>(&Catalog::names),
};

#include <meshplan/input/limits.hpp>
const Released kInputLimitsHeader{
    has<const int>(&kMaxGpus),
    has<const int>(&kMaxSeqLen),
    has<const int>(&kMaxGlobalBatch),
    has<const int>(&kMaxLayers),
    has<const int>(&kMaxExperts),
    has<const int>(&kMaxHeads),
    has<const int>(&kMaxHeadDim),
    has<const int>(&kMaxHidden),
    has<const int>(&kMaxFfn),
    has<const int>(&kMaxVocab),
    has<const std::size_t>(&kMaxFileBytes),
    has<const std::size_t>(&kMaxTableBytes),
    has<const std::size_t>(&kMaxJsonBytes),
    has<const std::size_t>(&kMaxYamlBytes),
    has<const std::size_t>(&kMaxValues),
    has<const std::size_t>(&kMaxColumns),
    has<const std::size_t>(&kMaxNesting),
    has<const std::size_t>(&kMaxYamlAliases),
    has<const std::size_t>(&kMaxExtends),
    has<const std::size_t>(&kMaxTraceEvents),
};

#include <meshplan/input/files.hpp>
const Released kInputFilesHeader{
    has<std::string(const std::string&, std::size_t)>(&read_text),
    kSame<decltype(read_text(a<const std::string&>())), std::string>,
    has<void(std::size_t, std::size_t, const std::string&)>(&check_size),
    has<void(const std::string&, std::string_view)>(&write_text),
    has<std::string(const std::string&, const std::string&)>(&relative_to),
};

#include <meshplan/input/text.hpp>
const Released kInputTextHeader{
    has<std::string(std::string_view, const std::string&)>(&decode_text),
    has<std::string(std::string_view)>(&printable),
    has<std::string(std::string_view)>(&in_quotes),
    has<std::string_view(std::string_view)>(&trimmed),
    has<std::string(std::string_view)>(&lower_case),
    has<std::vector<std::string_view>(std::string_view, char)>(&split),
    has<std::string(std::string_view)>(&folded_key),
    has<std::string(std::string_view)>(&folded_name),
};
