load("@ytt:struct", _struct="struct")
load("@ytt:url", _url="url")
load("@ytt:regexp", _regexp="regexp")
load("@parbake:context", "dns_label", "environment", "params")

values = _struct.decode(data.values)

def get(path, *rest, **named):
  defaults = list(rest) + named.values()
  node = values
  for step in path.replace("\\.", "\n").replace("[", ".[").split("."):
    key = step.replace("\n", ".")
    if type(node) == "dict" and key in node:
      node = node[key]
    elif type(node) == "list" and key.startswith("[") and int(key[1:-1]) < len(node):
      node = node[int(key[1:-1])]
    elif defaults:
      return defaults[0]
    else:
      fail("there is no value `" + path + "`, and `get` was given no default")
    end
  end
  return node
end

def url_escape(text):
  escaped = _url.query_param_value_encode(str(text)).replace("+", "%20")
  return _regexp.replace("Pbk[0-9a-f]{16,}Z", escaped, lambda token: token + "PbkUrlZ")
end
