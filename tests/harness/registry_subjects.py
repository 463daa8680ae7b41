"""What a schema registry holds and refuses, after Confluent's API reference. Apache's avro package judges schemas."""

import json

from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from avro.errors import AvroException
from avro.name import Names
from avro.schema import make_avsc_object


class Refusal(Exception):
    """The first three digits of an error code are its HTTP status."""

    def __init__(self, code, message):
        self.code, self.message, self.status = code, message, int(str(code)[:3])


class Subjects:
    """A new Avro version must read the one before it (BACKWARD, the default) unless `compatibility` is "NONE"."""

    def __init__(self):
        self.compatibility = "BACKWARD"
        self.first_id = 100_001  # Fills three bytes, so that a wrong byte order or a version taken for an id shows.
        self.schemas = {}
        self.ids = {}  # Each subject's, in the order of its versions.

    def schema(self, schema_id):
        if schema_id not in self.schemas:
            raise Refusal(40403, f"Schema {schema_id} not found")
        return self.schemas[schema_id]

    def versions(self, subject):
        if subject not in self.ids:
            raise Refusal(40401, f"Subject '{subject}' not found.")
        return list(range(1, len(self.ids[subject]) + 1))

    def version(self, subject, version="latest"):
        version = str(version)
        latest = version in ("latest", "-1")
        if not latest and not (version.isdecimal() and 0 < int(version) < 2**31):
            raise Refusal(42202, f"The specified version '{version}' is not a valid version id.")
        versions = self.versions(subject)
        number = versions[-1] if latest else int(version)
        if number not in versions:
            raise Refusal(40402, f"Version {number} not found.")
        schema_id = self.ids[subject][number - 1]
        return {"subject": subject, "version": number, "id": schema_id, **self.schemas[schema_id]}

    def latest_with(self, subject, properties):
        return self._latest(
            subject, lambda s: properties.items() <= s.get("metadata", {}).get("properties", {}).items()
        )

    def look_up(self, subject, request):
        self.versions(subject)
        wanted = self._checked(request)
        return self._latest(subject, lambda schema: schema == wanted)

    def register(self, subject, request):
        """Gives the id, which is the same for the same schema under any subject."""
        schema = self._checked(request)
        known = (schema_id for schema_id, other in self.schemas.items() if other == schema)
        schema_id = next(known, self.first_id + len(self.schemas))
        earlier = self.ids.get(subject, [])
        if schema_id not in earlier:
            if earlier and self.compatibility != "NONE" and not self._reads(schema, self.schemas[earlier[-1]]):
                raise Refusal(409, f'Schema being registered is incompatible with an earlier schema for "{subject}"')
            self.schemas[schema_id] = schema
            self.ids[subject] = [*earlier, schema_id]
        return schema_id

    def texts(self, schema):
        """The text of every schema that it refers to, each once and before its use, and last its own."""
        referred = [self.version(other["subject"], other["version"]) for other in schema.get("references", [])]
        return list(dict.fromkeys([*(text for other in referred for text in self.texts(other)), schema["schema"]]))

    def _latest(self, subject, fits):
        for number in reversed(self.versions(subject)):
            if fits(self.schemas[self.ids[subject][number - 1]]):
                return self.version(subject, number)
        raise Refusal(40403, "Schema not found")

    def _checked(self, request):
        """The schema as replies show it: without empty members, and without a `schemaType` for Avro."""
        schema = {key: request[key] for key in ("schemaType", "references", "metadata", "schema") if request.get(key)}
        if schema.get("schemaType", "AVRO") != "AVRO":
            return schema
        schema.pop("schemaType", None)
        try:
            schema["schema"] = json.dumps(json.loads(schema["schema"]), separators=(",", ":"))
            self._avro(schema)
        except (AvroException, KeyError, Refusal, TypeError, ValueError) as error:
            raise Refusal(42201, f"Invalid schema: {error}") from None
        return schema

    def _avro(self, schema):
        names = Names()
        return [make_avsc_object(json.loads(text), names) for text in self.texts(schema)][-1]

    def _reads(self, reader, writer):
        if "schemaType" in reader or "schemaType" in writer:
            return reader.get("schemaType") == writer.get("schemaType")
        verdict = ReaderWriterCompatibilityChecker().get_compatibility(self._avro(reader), self._avro(writer))
        return verdict.compatibility is SchemaCompatibilityType.compatible
