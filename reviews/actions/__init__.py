"""Every write of this app. Locks are taken in one order: desk, calibration, assignment, then cases by id."""
