//! Types as the JSON that `StructType.json()` writes.

use serde_json::{Value as Json, json};

use crate::{DataType, Error, Field, Result, UserDefinedType};

impl DataType {
    pub fn to_json(&self) -> Json {
        match self {
            DataType::Byte => json!("byte"),
            DataType::Short => json!("short"),
            DataType::Int => json!("integer"),
            DataType::Long => json!("long"),
            DataType::Array(element, nulls) => {
                json!({"type": "array", "elementType": element.to_json(), "containsNull": nulls})
            }
            DataType::Map(key, value, nulls) => {
                json!({"type": "map", "keyType": key.to_json(), "valueType": value.to_json(), "valueContainsNull": nulls})
            }
            DataType::Struct(fields) => {
                json!({"type": "struct", "fields": fields.iter().map(field_to_json).collect::<Vec<_>>()})
            }
            DataType::UserDefined(udt) => {
                let mut object = json!({"type": "udt", "pyClass": udt.python_class, "sqlType": udt.sql_type.to_json()});
                match &udt.jvm_class {
                    Some(class) => object["class"] = json!(class),
                    None => object["serializedClass"] = json!(udt.serialized_python_class),
                }
                object
            }
            leaf => json!(leaf.to_string()),
        }
    }

    pub fn from_json(json: &Json) -> Result<DataType> {
        let invalid = || Error::parse("INVALID_JSON_DATA_TYPE", format!("{json} does not describe a data type."));
        let part = |key: &str| DataType::from_json(&json[key]);
        let flag = |key: &str| json[key].as_bool().unwrap_or(true);
        let text = |key: &str| json[key].as_str().map(str::to_owned);
        if let Some(name) = json.as_str() {
            return DataType::parse(name);
        }
        Ok(match json["type"].as_str().ok_or_else(invalid)? {
            "array" => DataType::array(part("elementType")?, flag("containsNull")),
            "map" => DataType::map(part("keyType")?, part("valueType")?, flag("valueContainsNull")),
            "struct" => {
                let fields = json["fields"].as_array().ok_or_else(invalid)?.iter().map(|field| {
                    let metadata = field["metadata"].as_object().filter(|entries| !entries.is_empty());
                    if metadata.is_some_and(|entries| entries.contains_key("__COLLATIONS")) {
                        return Err(Error::unsupported("collations"));
                    }
                    Ok(Field {
                        name: field["name"].as_str().ok_or_else(invalid)?.into(),
                        data_type: DataType::from_json(&field["type"])?,
                        nullable: field["nullable"].as_bool().unwrap_or(true),
                        metadata: metadata.map(|_| field["metadata"].to_string().into()),
                    })
                });
                DataType::Struct(fields.collect::<Result<_>>()?)
            }
            "udt" => DataType::UserDefined(
                UserDefinedType {
                    jvm_class: text("class"),
                    python_class: text("pyClass"),
                    serialized_python_class: text("serializedClass"),
                    sql_type: part("sqlType")?,
                }
                .into(),
            ),
            _ => return Err(invalid()),
        })
    }
}

impl Field {
    /// The metadata as a JSON object, which is empty if there is none.
    pub fn metadata_json(&self) -> Json {
        self.metadata.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| json!({}))
    }
}

fn field_to_json(field: &Field) -> Json {
    let (data_type, metadata) = (field.data_type.to_json(), field.metadata_json());
    json!({"name": &*field.name, "type": data_type, "nullable": field.nullable, "metadata": metadata})
}
