CREATE ROLE {role} LOGIN;
ALTER ROLE {role} SET default_transaction_read_only = on;
ALTER ROLE {role} SET search_path = {schemas};
ALTER ROLE {role} SET TimeZone = {zone};
GRANT USAGE ON SCHEMA {schemas} TO {role};
