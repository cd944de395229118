GRANTED = {"auditor", "senior", "lead", "red_teamer", "designer"}
# Each holds a real role, but not in this environment, or no longer.
ELSEWHERE = {"lead_elsewhere", "expired_lead", "uncleared_researcher"}
SIGNED_IN = GRANTED | ELSEWHERE | {"researcher", "admin", "vendor_manager", "no_role"}
ANYONE = SIGNED_IN | {"outsider"}
RESEARCHERS = {"researcher", "uncleared_researcher"}
ADMIN, RESEARCHER, AUDITOR = {"admin"}, {"researcher"}, {"auditor"}
MANAGERS = {"admin", "vendor_manager"}
READS_RUNS = {"researcher", "lead"}
OVERSEES = {"researcher", "lead", "senior"}
OVERSEES_ANY = OVERSEES | {"uncleared_researcher", "lead_elsewhere"}
TOKEN_ONLY = set()  # No session opens these. tests/rollouts/test_api.py has what each kind of token may do.
