from bn.errors import as_belief_error
from compile import files

check_writable = as_belief_error()(files.check_writable)
write_file = as_belief_error()(files.write_file)
